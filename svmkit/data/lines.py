"""A text's lines, a block at a time, so that a large file is never held as millions of small strings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

_BLOCK_CHARACTERS = 2**17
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
        self.count = self._firsts[-1] + (not text.endswith("\n"))

    def blocks(self) -> Iterator[tuple[int, str, list[str]]]:
        """Each block's first line, from 0, its text and its lines."""
        for index in range(len(self._offsets) - 1):
            yield self._firsts[index], *self._block(index)

    def head(self, most: int = 200) -> list[str]:
        """The first lines: enough to tell how the file is laid out, past any long preamble."""
        head: list[str] = []
        wanted = most
        for _, _, lines in self.blocks():
            for line in lines:
                head.append(line)
                if re.match(r'[-+ \t"]*[\d.,]|[^#%/].{0,200}?[,;\t|] *"?[-+.]?\d', line):
                    wanted -= min(1 + len(line) // 200, most // 10)
                if wanted <= 0 or len(head) >= 25 * most:
                    return head
        return head

    def __getitem__(self, line: int) -> str:
        index = bisect_right(self._firsts, line, hi=len(self._firsts) - 1) - 1
        return self._block(index)[1][line - self._firsts[index]]

    def _end_of_line(self, offset: int) -> int:
        return self.text.find("\n", offset) + 1 or len(self.text)

    def _block(self, index: int) -> tuple[str, list[str]]:
        text = self.text[self._offsets[index] : self._offsets[index + 1]]
        lines = text.removesuffix("\n").split("\n")
        if '"' in text:
            _join_quoted(lines)
        return text, lines


def _join_quoted(lines: list[str]) -> None:
    """Put each quoted cell that holds line breaks on one line."""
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
