"""Runs the examples of a page, in order, in the current folder."""

import re
import subprocess

from support import ROOT, cli, run_python


def run_examples(page):
    python = ""
    blocks = re.findall(r"```(sql|sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for number, (language, code) in enumerate(blocks):
        if language == "sql":
            cli("sql", code)
        elif language == "sh":
            subprocess.run(["bash", "-euc", code], check=True)
        else:
            # Neighbouring Python examples are one program.
            python += code
            if number + 1 == len(blocks) or blocks[number + 1][0] != "python":
                run_python(python)
    return len(blocks)
