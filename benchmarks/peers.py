"""The TPD+MKL step as transformers users write it, under the same DeepSpeed engine as docmt's."""

from pathlib import Path

import torch
import torch.nn.functional as F
import transformers
from torch import Tensor, nn

from docmt.training.engine import start_deepspeed
from docmt.training.examples import Example
from docmt.training.job import Job
from docmt.training.sampling import share_passes
from docmt.vocabulary.layout import Tokens

IGNORED = -100
Rows = list[tuple[Tokens, Tokens]]


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    return F.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), label_smoothing=smoothing, reduction="sum")


def paired_loss(first: Tensor, second: Tensor, labels: Tensor, smoothing: float, mkl_weight: float) -> Tensor:
    """The first view's cross-entropy and both KL directions, from one log-softmax of each view."""
    log_p, log_q = first.float().log_softmax(2), second.float().log_softmax(2)
    at_label = log_p.gather(2, labels.clamp(min=0)[..., None])[..., 0]
    divergence = ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum(2) / 2
    per_token = -(1 - smoothing) * at_label - smoothing * log_p.mean(2) + mkl_weight * divergence
    return (per_token * (labels != IGNORED)).sum()


class Plain(nn.Module):
    """Four passes, one for each pair."""

    def __init__(self, folder: Path, job: Job) -> None:
        super().__init__()
        no_layer_drop = {} if job.vocabulary.family.name == "T5" else {"encoder_layerdrop": 0, "decoder_layerdrop": 0}
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder, **no_layer_drop)
        self.job, self.settings = job, job.settings
        self.cross_entropy, self.paired_loss = cross_entropy, paired_loss

    def forward(self, examples: list[Example]) -> Tensor:
        paired = [example for example in examples if "switched" in example]
        views = [[example[pair] for example in paired] for pair in ("main", "switched")]
        singles = [[example["main"] for example in examples if "switched" not in example]]
        singles += [[example[pair] for example in examples if pair in example] for pair in ("auxiliary", "transitive")]
        outputs = self.run([rows for rows in views + singles if rows])
        smoothing, losses = self.settings.label_smoothing, []
        if paired:
            (first, labels), (second, _), *outputs = outputs
            losses.append(self.paired_loss(first, second, labels, smoothing, self.settings.mkl_weight))
        losses += [self.cross_entropy(logits, labels, smoothing) for logits, labels in outputs]
        return torch.stack(losses).sum()

    def run(self, groups: list[Rows]) -> list[tuple[Tensor, Tensor]]:
        """Logits [B, T, V] and labels [B, T] for each group."""
        return [self.one_pass(rows) for rows in groups]

    def one_pass(self, rows: Rows) -> tuple[Tensor, Tensor]:
        def padded(sequences: list[Tokens], value: int) -> Tensor:
            tensors = [*map(torch.tensor, sequences)]
            return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=value).to(self.model.device)

        vocabulary = self.job.vocabulary
        sources = padded([source for source, _ in rows], vocabulary.pad)
        inputs = padded([target[:-1] for _, target in rows], vocabulary.pad)
        labels = padded([target[1:] for _, target in rows], IGNORED)
        labels[:, : self.job.train.forced_tokens - 1] = IGNORED
        mask = sources != vocabulary.pad
        logits = self.model(sources, attention_mask=mask, decoder_input_ids=inputs, use_cache=False).logits
        return logits, labels.masked_fill(labels == vocabulary.unknown, IGNORED)


class Batched(Plain):
    """All pairs in one batch."""

    def run(self, groups: list[Rows]) -> list[tuple[Tensor, Tensor]]:
        sizes = [*map(len, groups)]
        logits, labels = self.one_pass([row for rows in groups for row in rows])
        return list(zip(logits.split(sizes), labels.split(sizes), strict=True))


class Tuned(Batched):
    """One batch, with compiled layers and losses."""

    def __init__(self, folder: Path, job: Job) -> None:
        super().__init__(folder, job)
        for stack in (self.model.get_encoder(), self.model.get_decoder()):
            for layer in stack.block if hasattr(stack, "block") else stack.layers:
                layer.compile(dynamic=True)
        self.cross_entropy = torch.compile(cross_entropy, dynamic=True)
        self.paired_loss = torch.compile(paired_loss, dynamic=True)


class TunedWithCudnn(Tuned):
    """With cuDNN's attention, which docmt turns off. It is the fastest for a shape that it has already seen."""

    def __init__(self, folder: Path, job: Job) -> None:
        torch.backends.cuda.enable_cudnn_sdp(True)
        super().__init__(folder, job)


PEERS = {"plain": Plain, "batched": Batched, "tuned": Tuned, "cudnn": TunedWithCudnn}


class PeerEngine:
    """Takes the same windows as docmt's engine, in the same length-sorted passes."""

    def __init__(self, peer: Plain) -> None:
        self.settings, self.vocabulary = peer.settings, peer.job.vocabulary
        self.deepspeed = start_deepspeed(peer.train(), peer.settings, peer.job.record.ds_config)
        peer.to(peer.model.dtype)  # DeepSpeed leaves buffers in fp32, which M2M100 cannot add to its states.

    def update(self, origin, plan, number: int) -> dict[str, float]:
        for group in self.deepspeed.optimizer.param_groups:
            group["lr"] = self.settings.rate_at(number)
        windows, seed = plan.windows(number)
        shares = share_passes(plan.sampler.target_tokens(windows), self.settings.micro_batch_tokens, 0, 1)
        passes = [[origin.example(*window, seed) for window in windows[share].tolist()] for share in shares]
        targets = (
            target
            for examples in passes
            for example in examples
            for pair, (_, target) in example.items()
            if pair != "switched"
        )
        tokens = sum(len(target) - origin.forced_tokens - target.count(self.vocabulary.unknown) for target in targets)
        total = 0
        for examples in passes:
            loss = self.deepspeed(examples) / tokens
            self.deepspeed.backward(loss, scale_wrt_gas=False)
            total += loss.detach()
        self.deepspeed.step()
        return {"loss": float(total)}
