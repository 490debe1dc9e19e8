"""The commands that the release began, and left unfinished in `stored`. Frozen."""

RUNS = {
    "in_warmup": "smooth.safetensors --steps 60",
    "after_warmup": "smooth.safetensors --steps 60",
    "relu": "relu.safetensors --box=-2,2 --steps 2000 --thin 100",
    "unbounded": "sigmoid.safetensors --unbounded --steps 1000 --thin 50",
    "ladder": "smooth.safetensors --region gaussian:1 --temperatures 3 --adapt-ladder --steps 30",
}
TRAINING = ("train ones --data images.npy --out unfinished.safetensors --sizes 5,3 --threads 1"
            " --pretraining-epochs 3 --epochs 40 --checkpoint-every 0 --resume").split()


def sample_command(run):
    return f"sample {RUNS[run]} --out {run} --move auto --threads 1 --resume".split()
