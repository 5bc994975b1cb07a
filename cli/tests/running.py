"""What the tests of the command's outputs share."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NAMES = [
    "</script><script>document.title='hit'</script>",
    "=1+1",
    '"><img src=x onerror=alert(1)>',
    "a&amp;b \\N \\",
    "]]> 箱",
]


def run(*args: object, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([*map(str, args)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def edgedag(*args: object, status: int = 0) -> str:
    return run("edgedag", *args, status=status).stdout
