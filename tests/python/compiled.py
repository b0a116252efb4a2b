import torch


@torch.compile
def matmul(a, b):
    return a @ b
