import os
import pty
import select
import time

import pytest

from support import cli


class Terminal:
    def __init__(self, home):
        self.pid, self.screen = pty.fork()
        if self.pid == 0:
            os.execvpe("deltaic", ["deltaic"], {**os.environ, "HOME": str(home), "TERM": "xterm"})
        self.expect("deltaic> ")

    def expect(self, *texts):
        shown = ""
        for text in texts:
            while text not in shown:
                assert select.select([self.screen], [], [], 60)[0], shown
                shown += os.read(self.screen, 4096).decode(errors="replace")
            shown = shown.partition(text)[2]

    def type(self, keys, *expected):
        os.write(self.screen, keys.encode())
        self.expect(*expected)

    def leave(self):
        self.type("exit\n")
        assert os.waitpid(self.pid, 0)[1] == 0
        os.close(self.screen)


@pytest.fixture
def terminal(tmp_path):
    opened = Terminal(tmp_path)
    yield opened
    opened.leave()


def test_statements_span_lines_and_names_complete(terminal):
    terminal.type("CREATE TABLE penguins AS\n", "-> ")
    terminal.type("SELECT 'a;' || 'b' AS flipper;\n", "deltaic> ")
    terminal.type("SELECT count(*) + 40 FROM pen\t WHERE fli\t = 'a;b';\n", "41 │", "deltaic> ")
    terminal.type("SELEC;\n", "Syntax error", "deltaic> ")


def test_ctrl_c_cancels_a_query_or_a_line(terminal):
    terminal.type(
        "SELECT sum(a.id * b.id % 7) FROM range(9999999) a, range(9999999) b;\n", "Reading"
    )
    terminal.type("\x03", "Cancelled", "deltaic> ")
    terminal.type("SELECT 'half", "half")
    time.sleep(0.2)
    terminal.type("\x03", "Cancelled", "deltaic> ")
    terminal.type("SELECT 6 * 7;\n", "42 │", "deltaic> ")


def test_history_outlasts_the_shell(terminal, tmp_path):
    terminal.type("SELECT 6 * 7;\n", "42 │", "deltaic> ")
    second = Terminal(tmp_path)
    second.type("\x1b[A\n", "42 │", "deltaic> ")
    second.leave()


def test_piped_input_is_a_script():
    assert cli(input="CREATE TABLE t AS SELECT 1 AS n; SELECT * FROM t").stdout == "n\n1\n"
