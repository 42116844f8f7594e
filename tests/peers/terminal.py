"""Runs a command in a terminal. Types one text at once, and each of the others at a prompt. Prints the screen."""

import os
import pty
import sys

program, command, typed_ahead, *answers = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    os.execve(program, [program, *command.split()], {**os.environ, "TERM": "xterm", "NO_COLOR": "1"})

os.write(terminal, typed_ahead.encode())
screen, prompts = b"", 0
while True:
    try:
        more = os.read(terminal, 4096)
    except OSError:
        break
    if not more:
        break
    screen += more
    # The line editor turns on bracketed paste when it begins to read.
    while prompts < screen.count(b"\x1b[?2004h"):
        os.write(terminal, answers[prompts].encode())
        prompts += 1
print(screen.decode())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
