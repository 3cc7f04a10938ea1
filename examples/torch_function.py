"""Two kernels as a differentiable PyTorch function: python examples/torch_function.py"""

import math

import torch

import openclc_py as oc


@oc.kernel
def silu(x, y):
    i = oc.global_id(0)
    y[i] = x[i] / (1 + math.exp(-x[i]))


@oc.kernel
def silu_gradient(x, dy, dx):
    i = oc.global_id(0)
    sigmoid = 1 / (1 + math.exp(-x[i]))
    dx[i] = dy[i] * sigmoid * (1 + x[i] * (1 - sigmoid))


def elementwise(kernel, *inputs):
    result = inputs[0].new_empty(inputs[0].shape)
    flat = [tensor.detach().contiguous().view(-1) for tensor in (*inputs, result)]
    # A kernel takes a CUDA tensor as it is, and a CPU tensor as NumPy's view of it.
    kernel.over(result.numel())(*(each if each.is_cuda else each.numpy() for each in flat))
    return result


class SiLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return elementwise(silu, x)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx, dy):
        return elementwise(silu_gradient, *ctx.saved_tensors, dy)


if __name__ == "__main__":
    # Only CUDA's driver shares device memory with PyTorch.
    place = "cuda" if oc.device().backend == "cuda" and torch.cuda.is_available() else "cpu"
    x = torch.linspace(-6, 6, 1000, device=place).reshape(20, 50).requires_grad_()

    found, expected = SiLU.apply(x), torch.nn.functional.silu(x)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        torch.autograd.grad(found.square().sum(), x),
        torch.autograd.grad(expected.square().sum(), x),
    )
    print(f"Passed on {oc.device().name}, with tensors on {place}")
