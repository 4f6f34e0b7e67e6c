"""A JupyterHub for a class. Each learner is a Unix account in the group `agentlab`. See docs/teaching.md."""

import shlex
import sys
from pathlib import Path

c = get_config()  # noqa: F821 - JupyterHub supplies it
programs = Path(sys.executable).parent

# Passwords cross this port, so it is open only to this machine: put an HTTPS proxy in front.
c.JupyterHub.ip, c.JupyterHub.port = "127.0.0.1", 8000
c.PAMAuthenticator.allowed_groups = {"agentlab"}

# Each start brings the learner's own copy of the lessons up to date, never over their work.
copy, serve = (shlex.quote(str(programs / name)) for name in ("agentlab", "jupyterhub-singleuser"))
update = f'{copy} --dir "$HOME/lessons" --no-open'
# A fault in your own set is written to the hub's log, and the learner starts with the lessons that they had.
c.Spawner.cmd = ["/bin/sh", "-c", f'({update} || AGENTLAB_FROM= {update}) && exec {serve} "$@"', "sh"]
c.Spawner.notebook_dir = "~/lessons"
c.Spawner.default_url = "/lab/tree/00_start.ipynb"
c.Spawner.start_timeout = c.Spawner.http_timeout = 180  # a whole class logs in at once
# Every lesson left open holds a kernel. End those that have been idle for half an hour.
c.Spawner.args = ["--MappingKernelManager.cull_idle_timeout=1800", "--MappingKernelManager.cull_connected=True"]

# Learners can read all of this, so no key belongs here. Set these three when you start the hub, and they pass on.
c.Spawner.env_keep = ["LANG", "LC_ALL", "AGENTLAB_SOURCE", "AGENTLAB_EMBEDDING_DIR", "AGENTLAB_FROM"]
c.Spawner.environment = {"PATH": f"{programs}:/usr/local/bin:/usr/bin:/bin"}
