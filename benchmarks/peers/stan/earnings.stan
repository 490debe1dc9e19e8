data {
  vector[1192] earn;
  vector[1192] height;
}
transformed data {
  matrix[1192, 1] X = to_matrix(height);
}
parameters {
  vector[2] beta;
  real<lower=0> sigma;
}
model {
  earn ~ normal_id_glm(X, beta[1], beta[2:2], sigma);
}
