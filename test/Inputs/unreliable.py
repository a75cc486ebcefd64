"""unreliable.py FATE... -- COMMAND...: a launcher whose workers go wrong.

The Nth launch from this directory has the Nth fate, and later ones the last.
"""
import fcntl
import json
import os
import signal
import subprocess
import sys
import threading
import time

# End quietly when the trainer hangs up, as ssh does.
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
split = sys.argv.index("--")
with open("launches", "a+") as launches:
    fcntl.flock(launches, fcntl.LOCK_EX)
    launches.seek(0)
    fate = sys.argv[min(1 + len(launches.readlines()), split - 1)]
    print(os.getpid(), file=launches)
if fate == "queued":
    time.sleep(3600)
worker = subprocess.Popen(sys.argv[split + 1:], cwd="/", text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def is_poison(request):
    """The second candidate that was ever asked for."""
    if not os.path.exists("poison") and builds == 3:
        with open("poison", "w") as file:
            json.dump(request["plan"], file)
    return (os.path.exists("poison")
            and json.load(open("poison")) == request["plan"])


def pass_replies():
    for line in worker.stdout:
        reply = json.loads(line)
        if "cpu" in reply and "=" in fate:
            key, value = fate.split("=")
            reply[key] = int(value) if value.isdigit() else value
        if "artifact" in reply and fate == "misfit" and builds == 3:
            reply["artifact"]["code"] = ""
        print(json.dumps(reply), flush=True)
    os._exit(0)


builds = 0
threading.Thread(target=pass_replies).start()
for line in sys.stdin:
    request = json.loads(line)
    builds += request["do"] == "build"
    if request["do"] == "build":
        if (fate == "poisoned" and is_poison(request)
                or fate == "useless" and os.path.exists("built")):
            worker.terminate()
            continue
        open("built", "w").close()
        if builds == 3 and fate in ("killed", "preempted"):
            worker.send_signal(
                signal.SIGKILL if fate == "killed" else signal.SIGTERM)
            continue
        if builds == 3 and fate == "silent":
            time.sleep(3600)
        if builds == 3 and fate in ("chatty", "endless"):
            print("Segmentation fault" if fate == "chatty"
                  else "{" + " " * (257 << 20), end="", flush=True)
            continue
    worker.stdin.write(line)
    worker.stdin.flush()
worker.stdin.close()
