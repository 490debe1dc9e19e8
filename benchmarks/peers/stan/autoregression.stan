data {
  int K;
  int T;
  vector[T] y;
}
transformed data {
  vector[T - K] later = tail(y, T - K);
  matrix[T - K, K] lagged;
  for (k in 1:K) {
    lagged[:, k] = segment(y, K + 1 - k, T - K);
  }
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  sigma ~ cauchy(0, 2.5);
  later ~ normal_id_glm(lagged, alpha, beta, sigma);
}
