"""A text's lines, a block at a time, so that a large file is never held as millions of small strings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

_BLOCK_CHARACTERS = 2**19
_HEAD_ROWS = 60
_LONGEST_CELL = 50  # in lines; a quote that stays open for longer is a stray
_OPENS_QUOTE = re.compile(r'(?:^|[,;\t])"[^"]*(?:""[^"]*)*$')
CONTINUED = "\0\0"  # stands for a line that was joined to the one above, so that the others keep their numbers


class Lines:
    def __init__(self, text: str) -> None:
        self.text = text
        self._offsets, self._firsts = [0], [0]
        while (start := self._offsets[-1]) < len(text):
            end = self._end_of_line(start + _BLOCK_CHARACTERS)
            if text.find('"', start, end) >= 0 and text.count('"', start, end) % 2:
                closing = text.find('"', end, end + _BLOCK_CHARACTERS)
                end = end if closing < 0 else self._end_of_line(closing)
            self._offsets.append(end)
            self._firsts.append(self._firsts[-1] + text.count("\n", start, end))
        self._last_block: tuple[int, list[str]] = -1, []
        self.count = self._firsts[-1] + (not text.endswith("\n"))

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Each block's first line, from 0, and its text."""
        for index in range(len(self._offsets) - 1):
            yield self._firsts[index], self._block(index)

    def __iter__(self) -> Iterator[str]:
        for _, text in self.blocks():
            yield from split_lines(text)

    @cached_property
    def head(self) -> list[str]:
        """The first lines: enough to tell how the file is laid out, past any long preamble."""
        head: list[str] = []
        wanted = _HEAD_ROWS
        for line in self:
            head.append(line)
            if re.match(r'[-+ \t"]*[\d.,]|[^#%/].{0,200}?[,;\t|] *"?[-+.]?\d', line):
                wanted -= min(1 + len(line) // 200, _HEAD_ROWS // 12)
            if wanted <= 0 or len(head) >= 100 * _HEAD_ROWS:
                break
        return head

    def __getitem__(self, line: int) -> str:
        index = bisect_right(self._firsts, line, hi=len(self._firsts) - 1) - 1
        if self._last_block[0] != index:
            self._last_block = index, split_lines(self._block(index))
        return self._last_block[1][line - self._firsts[index]]

    def _end_of_line(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def _block(self, index: int) -> str:
        return self.text[self._offsets[index] : self._offsets[index + 1]]


def split_lines(text: str) -> list[str]:
    """A quoted cell that holds line breaks is put on one line."""
    lines = text.removesuffix("\n").split("\n")
    odd = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for first, last in pairwise(odd):
        closes = re.match(r'[^"]*(?:""[^"]*)*"(?:[,;\t]|$)', lines[last])
        if (
            last - first < _LONGEST_CELL
            and closes
            and lines[first].count('"') % 2
            and _OPENS_QUOTE.search(lines[first])
        ):
            lines[first : last + 1] = [" ".join(lines[first : last + 1]), *[CONTINUED] * (last - first)]
    return lines
