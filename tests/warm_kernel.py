"""Real kernels, forked from a process that has already imported the SDK and IPython.

Those imports are most of a lesson's time, and the tests run lessons over a hundred times. agentlab itself is imported
afresh in each kernel. The tests under nbval and in a browser start theirs cold, as a learner does.
"""

import multiprocessing
import os
import sys

LIBRARIES = ["anthropic", "ipykernel.kernelapp", "ipywidgets", "jsonschema", "rich.console", "tests.warm_kernel"]
CAN_FORK = sys.platform == "linux"


def serve(arguments, folder, env, ready):
    os.setsid()  # Jupyter ends a kernel by its process group
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    ready.send(True)

    from ipykernel.kernelapp import IPKernelApp

    sys.argv = ["ipykernel_launcher", *arguments]
    IPKernelApp.launch_instance()


class WarmKernel:
    """Takes the place of jupyter_client's launch_kernel, and of the Popen that it returns."""

    stdin = stdout = stderr = None

    def __init__(self, command, cwd, env, **_):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(LIBRARIES)
        started, ready = context.Pipe(duplex=False)
        arguments = command[command.index("-f") :]
        self.process = context.Process(target=serve, args=(arguments, cwd, dict(env), ready))
        self.process.start()
        ready.close()
        with started:
            started.recv()  # until then it shares our process group
        self.pid = self.process.pid

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()
        return self.process.exitcode

    def send_signal(self, number):
        if self.process.is_alive():
            os.kill(self.pid, number)

    def kill(self):
        self.process.kill()
