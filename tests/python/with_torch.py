"""Right and faulty functions on PyTorch's own operations. Each is run by name."""

import torch


def plain(a, b):
    return torch.matmul(a, b)


def into_c(a, b, c):
    torch.matmul(a, b, out=c)


def scaled(a, b, c, alpha=1.0, beta=0.0):
    c.addmm_(a, b, alpha=alpha, beta=beta)


def linear(x, weight, bias=None):
    return torch.nn.functional.linear(x, weight, bias)


def widened(a, b):
    assert a.dtype == torch.float16
    return a.float() @ b.float()


def batched(a, b):
    return torch.bmm(a, b)


def waits(a, b):
    c = a @ b
    print("the first element is", c[0, 0].item())
    return c


def joined(a, b):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        c = a @ b
    torch.cuda.current_stream().wait_stream(side)
    return c


def never_joined(a, b):
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        return a @ b


def grouped(a, b, offs):
    return torch._grouped_mm(a, b, offs)


def with_scales(a, b, scale_a, scale_b):
    return torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=torch.bfloat16)


side = torch.cuda.Stream() if torch.cuda.is_available() else None
