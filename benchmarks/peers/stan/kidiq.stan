data {
  vector[434] kid_score;
  vector[434] mom_hs;
  vector[434] mom_iq;
}
transformed data {
  matrix[434, 3] X = append_col(append_col(mom_hs, mom_iq), mom_hs .* mom_iq);
}
parameters {
  vector[4] beta;
  real<lower=0> sigma;
}
model {
  sigma ~ cauchy(0, 2.5);
  kid_score ~ normal_id_glm(X, beta[1], beta[2:4], sigma);
}
