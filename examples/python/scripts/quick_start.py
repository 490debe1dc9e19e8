"""From a PyTorch module to a report."""

from torch import nn
import jeffreys as jf

decoder = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 64), nn.Sigmoid())  # or yours
run = jf.sample_manifold(decoder, region=jf.Box(-3, 3), seed=1)
run.report("report.html")

print(run)
print(run.chain.shape, run.summary["widths"], run.converged)

model = jf.Decoder(decoder)  # converted once
codes = run.samples[:4]
print(jf.log_volume(model, codes))
print(jf.geodesics(model, codes[:2], codes[2:], region=jf.Box(-3, 3)).lengths)
