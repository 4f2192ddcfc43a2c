"""Times the screen on a pseudo-terminal of 120×36 that answers queries as a real one does.

Run as `terminal.py BINARY DATA`.
"""

import argparse
import fcntl
import json
import os
import select
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path
from statistics import median, quantiles

import pyte

FRAME_END = b"\x1b[?2026l"
# Only changed cells are written, so this is what is new when "finished" replaces the word before.
FINISHED = b"shed"
ANSWERS = {
    b"\x1bP$qm": b"\x1bP1$r0;38:2::1:2:3m\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:1010/1212/1616\x1b\\",
    b"\x1b[c": b"\x1b[?62c",
    b"\x1b[5n": b"\x1b[0n",
}
CLASSIC = "--model logistic --optimizer sgd --batch full --lr 0.005 --iterations 2000 --size 100 --resample nearest --scale unit".split()


class Session:
    """The program on a link of this many bytes a second, with this round trip."""

    def __init__(self, command, state, speed=None, delay=0.0):
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 36, 120, 0, 0))
        self.speed, self.delay, self.free_at = speed, delay, 0.0
        self.coming, self.going, self.output, self.longest_wait = [], [], b"", 0.0
        self.screen, self.drawn = pyte.Screen(120, 36), 0
        self.stream = pyte.ByteStream(self.screen)
        environment = {"TERM": "xterm-256color", "XDG_STATE_HOME": state, "PATH": os.environ["PATH"]}
        self.started = time.perf_counter()
        self.child = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], stdin=slave, stdout=slave, stderr=subprocess.DEVNULL, env=environment
        )
        os.close(slave)

    def send(self, keys):
        self.going.append((time.perf_counter() + self.delay / 2, keys))

    def pump(self):
        while self.going and self.going[0][0] <= time.perf_counter():
            os.write(self.master, self.going.pop(0)[1])
        if select.select([self.master], [], [], 0.002)[0]:
            # Like SSH, the link takes whatever is written and queues it.
            chunk, now = os.read(self.master, 1 << 16), time.perf_counter()
            self.free_at = max(self.free_at, now) + (len(chunk) / self.speed if self.speed else 0)
            self.coming.append((self.free_at + self.delay / 2, chunk))
            self.longest_wait = max(self.longest_wait, self.coming[-1][0] - now)
        while self.coming and self.coming[0][0] <= time.perf_counter():
            start = len(self.output)
            self.output += self.coming.pop(0)[1]
            for query, answer in ANSWERS.items():
                self.send(answer * self.output.count(query, max(0, start - len(query) + 1)))

    def until(self, text, keys=b""):
        """The seconds from these keys to the end of a frame that writes this text."""
        start, started = len(self.output), time.perf_counter()
        self.send(keys)
        while (at := self.output.find(text, start)) < 0 or self.output.find(FRAME_END, at) < 0:
            assert time.perf_counter() < started + 60, f"no {text} in {self.text()}"
            self.pump()
        return time.perf_counter() - started

    def text(self):
        self.stream.feed(self.output[self.drawn :])
        self.drawn = len(self.output)
        return "\n".join(self.screen.display)

    def until_finished(self):
        """Returns at once if the run has finished already."""
        deadline = time.perf_counter() + 300
        while "finished" not in self.text().split("\n")[0]:
            assert time.perf_counter() < deadline, f"it never finished: {self.text()}"
            self.watch(0.25)

    def until_finished_with(self, sign: str, keys: bytes) -> float:
        """Goes by the screen, since a frame writes only what has changed, which may not be the word "finished"."""
        self.text()
        started = time.perf_counter()
        self.send(keys)
        while True:
            self.pump()
            seconds, text = time.perf_counter() - started, self.text()
            if sign in text and "finished" in text.split("\n")[0]:
                return seconds
            assert seconds < 60, f"it never finished with {sign}: {text}"

    def key_to_frame(self):
        """The wait for the help to open, 200 times or for as long as the run trains."""
        waits = []
        while len(waits) < 200 and (len(waits) % 20 or "finished" not in self.text().split("\n")[0]):
            waits.append(self.until(b"Anywhere", b"?"))
            self.until(b"restart", b"?")
            self.watch(0.013)
        return f"{1000 * quantiles(waits, n=100, method='inclusive')[98]:.0f} ms at the 99th percentile"

    def watch(self, seconds):
        """The bytes a second, and the share of a core."""
        ticks = lambda: sum(map(int, Path(f"/proc/{self.child.pid}/stat").read_text().split()[13:15]))
        start, ticks_before, end = len(self.output), ticks(), time.perf_counter() + seconds
        while time.perf_counter() < end:
            self.pump()
        return (len(self.output) - start) / seconds, (ticks() - ticks_before) / os.sysconf("SC_CLK_TCK") / seconds

    def close(self):
        """The peak memory in MB."""
        peak = int(Path(f"/proc/{self.child.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        os.close(self.master)
        self.child.wait()
        return peak


def measurements(binary, data, state):
    start = lambda *arguments, **link: Session([binary, *arguments], state, **link)

    def paused(*arguments):
        session = start("train", *arguments, "--paused")
        session.until(b"quit")
        session.until(b"unlimited", b">>>>")
        session.watch(0.3)
        return session

    firsts = []
    for _ in range(9):
        session = start()
        session.until(b"Golden")
        firsts.append(time.perf_counter() - session.started)
        session.close()
    yield "Start to first frame, demo", f"{1000 * median(firsts):.0f} ms"

    session = start()
    yield "Dashboard while the demo trains", "{:.1f} KB/s".format(session.watch(9)[0] / 1000)
    session.watch(4)
    yield "Idle", "{:.0f} bytes/s, {:.1%} of a core".format(*session.watch(10))
    session.until(b"predicted", b"2")
    yield "Peak memory, demo", f"{session.close():.0f} MB"

    mnist = data / "mnist", "--hidden", 128
    session = paused(*mnist, "--iterations", 200)
    session.send(b" ")
    yield "Key to frame while MNIST trains on every core", session.key_to_frame()
    session.watch(0.5)
    yield "Dashboard while MNIST trains", "{:.1f} KB/s".format(session.watch(2)[0] / 1000)
    session.until_finished()
    yield "Peak memory, 200 iterations of MNIST on the dashboard", f"{session.close():.0f} MB"

    session = paused(data / "mnist")
    session.send(b" ")
    yield "Key to frame while MNIST's cnn trains", session.key_to_frame()
    session.until_finished()
    yield "Peak memory, MNIST's cnn on the dashboard", f"{session.close():.0f} MB"

    session = paused(data / "suite/c-adult.train.csv", "--hidden", 128, "--iterations", 10000)
    session.send(b" ")
    yield "Key to frame while Adult trains, with its columns' importance", session.key_to_frame()
    session.close()

    ratios = []
    for _ in range(3):
        session = paused(*mnist, "--iterations", 20, "--no-save")
        seconds = session.until(FINISHED, b" ")
        session.close()
        command = [binary, "train", *mnist, "--iterations", 20, "--report-every", 1, "--json", "--no-save"]
        output = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
        ratios.append(seconds / json.loads(output.splitlines()[-1])["train_seconds"])
    yield "MNIST on the dashboard at unlimited pace, against headless", f"{median(ratios):.2f}× the time"

    session = paused(data / "cats-dogs", *CLASSIC)
    session.until(FINISHED, b" ")
    replays = []
    for run, key in enumerate(b"-+-+-+-", start=2):
        session.watch(0.3)
        replays.append(session.until_finished_with(f"Run {run} ", bytes([key])))
    yield "Classic recipe: a new rate to its finished curve", f"{1000 * median(replays):.0f} ms"
    sweep = session.until_finished_with("Runs are ranked", b"S")
    yield "Classic recipe: a sweep of ten rates", f"{sweep:.2f} s"
    yield "Peak memory, classic recipe on the dashboard", f"{session.close():.0f} MB"

    session = start("train", data / "cats-dogs", "--model", "logistic", "--iterations", 10000, speed=30_000, delay=0.2)
    session.until(b"quit")
    waits = []
    for _ in range(5):
        session.watch(1)
        waits.append(session.until(b"(log)", b"l"))
        session.send(b"l")
    for keys in [b"2"] + [b"\x1b[6~"] * 10:
        session.send(keys)
        session.watch(0.1)
    session.watch(3)
    assert "page 11/" in session.text()
    yield "At 30 KB/s with a 200 ms round trip", f"a key shows in {max(waits):.2f} s; {session.longest_wait:.2f} s in flight at most, paging Review included"
    session.close()
    yield "Stripped binary", f"{os.path.getsize(binary) / 1e6:.1f} MB"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("binary")
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    print("| On a pty | Measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as state:
        for name, figure in measurements(options.binary, options.data, state):
            print(f"| {name} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
