"""JupyterHub for a class on one Linux machine. docs/jupyterhub.md has the steps.

Run the hub as root, from an environment that holds statelab[hub] and the proxy, and that every learner can read.
"""

import os
import sysconfig

c = get_config()  # noqa: F821 (JupyterHub provides it)

scripts = sysconfig.get_path("scripts")

# Passwords cross this connection, so it stays on loopback until you give the hub a certificate.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"
c.ConfigurableHTTPProxy.command = [os.path.join(scripts, "configurable-http-proxy")]

# Learners sign in with their system password. Only members of this group are let in.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"statelab"}
c.Authenticator.allow_existing_users = False

# The copy is made by the learner's own account, so root never writes in a folder that a learner controls.
# `statelab init` adds only what is missing, which makes it safe at every start.
c.JupyterHub.spawner_class = "localprocess"
c.Spawner.cmd = ["sh", "-c", 'statelab init ~/my-course; exec jupyterhub-singleuser "$@"', "sh"]
c.Spawner.notebook_dir = "~/my-course"
c.Spawner.default_url = "/lab/tree/00_start_here.ipynb"

# Many systems let everyone read a home folder. This keeps what a learner makes in it private.
c.LocalProcessSpawner.popen_kwargs = {"umask": 0o077}

c.Spawner.args = [
    # A kernel's TCP ports are open to every account on the machine. Socket files obey the umask.
    "--KernelManager.transport=ipc",
    # Learners cannot install extensions here, and the default manager looks them up at each page load.
    "--LabApp.extension_manager=readonly",
]
c.Spawner.environment = {
    "PATH": os.pathsep.join([scripts, "/usr/local/bin", "/usr/bin", "/bin"]),
    # A socket's path may be about 100 characters, and Jupyter's own folder leaves too few for a long user name.
    "JUPYTER_RUNTIME_DIR": lambda spawner: os.path.expanduser(f"~{spawner.user.name}/.run"),
}

# If the hub is started with STATELAB_MODEL, learners get it, with that provider's key and address and no other.
# Every learner can read the key.
if model := os.environ.get("STATELAB_MODEL", "").strip():
    provider = model.partition(":")[0].upper()
    for name in ("STATELAB_MODEL", f"{provider}_API_KEY", f"{provider}_BASE_URL", f"{provider}_API_BASE"):
        if name in os.environ:
            c.Spawner.environment[name] = os.environ[name]

# A whole class signs in within the same minute, and their servers share the cores as they start.
c.Spawner.start_timeout = 300
c.Spawner.http_timeout = 300
