import torch

import rafter

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)
)
example_input = torch.randn(4, 1024)

layers = rafter.capture(model, example_input)
print(layers.sqnr(recipes=["int8", "w4a16"]).round(1))
plan = rafter.advise(layers, device="l4", min_sqnr=30, progress=False)
print(plan.answer)
layers.save("mlp.capture")
