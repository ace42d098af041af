"""The user's credentials, in files and in variables, which the `workspace` level withholds."""

import os
import pwd
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

_IN_HOME = """
    .ssh .gnupg .netrc .git-credentials .git-credential-cache .cache/git/credential .password-store .1password
    .local/share/keyrings .aws .azure .boto .s3cfg .gsutil .oci .kube .docker .fly .terraform.d .terraformrc .pulumi
    .vault-token .wrangler .pgpass .my.cnf .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials
""".split()  # noqa: SIM905
_IN_CONFIG = """
    gh hub glab-cli tea git/credentials github-copilot gcloud doctl hcloud scw rclone op sops containers/auth.json
    .wrangler netlify
""".split()  # noqa: SIM905
# Variables that move those files elsewhere, or name an agent's socket.
_PATH_VARIABLES = """
    SSH_AUTH_SOCK GNUPGHOME NETRC GH_CONFIG_DIR GLAB_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE
    AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG
""".split()  # noqa: SIM905
_VARIABLES = """
    GH_* GITHUB_* GITLAB_* GLAB_* GL_TOKEN GITEA_* FORGEJO_* BITBUCKET_* CI_JOB_* CI_REGISTRY_PASSWORD CI_REPOSITORY_URL
    CI_DEPLOY_PASSWORD ACTIONS_* SYSTEM_ACCESSTOKEN GIT_ASKPASS SSH_ASKPASS SSH_AGENT_PID VSCODE_GIT_*
    AWS_* AZURE_* ARM_CLIENT_* ARM_ACCESS_KEY GOOGLE_* GCLOUD_* GCP_* CLOUDSDK_* OCI_* DIGITALOCEAN_* HCLOUD_* LINODE_*
    SCW_* CLOUDFLARE_* CF_API_* FLY_* HEROKU_* VERCEL_* NETLIFY_* DOCKER_* VAULT_* OP_SERVICE_* OP_SESSION_*
    TF_TOKEN_* TFE_TOKEN PULUMI_* NPM_TOKEN NODE_AUTH_TOKEN TWINE_* UV_PUBLISH_* CARGO_REGISTRY_TOKEN
""".split()  # noqa: SIM905
# A cloud's folders in the home, by one of its variables. A run that is passed that variable may read them too.
_CLOUD_FOLDERS = {"AWS_PROFILE": ".aws", "CLOUDSDK_CONFIG": "gcloud", "AZURE_CONFIG_DIR": ".azure"}
# They name folders that are read-only or gone in the sandbox. Without them, programs use its own /tmp.
_TEMPORARY_FOLDERS = ("TMPDIR", "TMP", "TEMP", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR")


def workspace_environment(env: Mapping[str, str], passed: Collection[str] = ()) -> dict[str, str]:
    """`env` without forge and cloud variables, except those that a name or pattern in `passed` matches."""
    withheld = (*_VARIABLES, *_PATH_VARIABLES, *_TEMPORARY_FOLDERS)
    is_passed, is_withheld = _any_of(*passed).match, _any_of(*withheld).match
    kept = {name: value for name, value in env.items() if is_passed(name) or not is_withheld(name)}
    if "PATH" in kept:
        # Version managers such as fnm, and NixOS, reach programs through links in folders that the sandbox covers.
        folders = kept["PATH"].split(os.pathsep)
        kept["PATH"] = os.pathsep.join(os.path.realpath(f) if f.startswith(("/run/", "/tmp/")) else f for f in folders)
    return kept


def credential_paths(env: Mapping[str, str], passed: Collection[str] = ()) -> list[str]:
    """Where the user of this environment keeps credentials, except those that go with the variables in `passed`."""
    is_passed = _any_of(*passed).match
    needed = {folder for name, folder in _CLOUD_FOLDERS.items() if is_passed(name)}
    homes = home_folders(env)
    configs = {home / ".config" for home in homes} | set(_paths_in(env, "XDG_CONFIG_HOME"))
    places = [str(path) for name in _PATH_VARIABLES if not is_passed(name) for path in _paths_in(env, name)]
    for folders, names in ((homes, _IN_HOME), (configs, _IN_CONFIG)):
        places += [f"{folder}/{name}" for folder in map(str, folders) for name in names if name not in needed]
    return [place for place in places if os.access(place, os.F_OK)]


def home_folders(env: Mapping[str, str]) -> set[Path]:
    """A runner can set another HOME, which must not uncover the user's own."""
    homes = set(_paths_in(env, "HOME"))
    with suppress(KeyError):  # A container's user may have no entry.
        homes.add(Path(pwd.getpwuid(os.getuid()).pw_dir))
    return homes


def _paths_in(env: Mapping[str, str], name: str) -> list[Path]:
    """What the variable names, for the program and for the worker."""
    values = (value for each in (env, os.environ) for value in each.get(name, "").split(os.pathsep))
    return [Path(value) for value in values if value.startswith("/") and not value.startswith("/dev/")]


@lru_cache(maxsize=256)
def _any_of(*patterns: str) -> re.Pattern[str]:
    """Matches the names that fit one of these shell patterns. Without any, it matches nothing."""
    return re.compile("|".join(map(translate, patterns)) or "(?!)")
