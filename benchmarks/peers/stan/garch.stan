data {
  int T;
  vector[T] y;
  real sigma1;
}
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=1 - alpha1> beta1;
}
model {
  vector[T] shock = alpha0 + alpha1 * square(y - mu);
  vector[T] spread;
  spread[1] = square(sigma1);
  for (t in 2:T) {
    spread[t] = fma(beta1, spread[t - 1], shock[t - 1]);
  }
  y ~ normal(mu, sqrt(spread));
}
