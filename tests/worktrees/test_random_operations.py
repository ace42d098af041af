"""Whatever agents, people and crashes do to worktrees, no work is lost in silence and the user's checkout is untouched.

Each piece of work is a word that occurs nowhere else, so it can be looked for wherever it may have gone.
For more seeds, set WAKEBOARD_TEST_SEEDS to their number.
"""

import itertools
import os
import random
import re
import subprocess
from functools import partial

import pytest

from tests.support.repositories import git, new_repository
from tests.support.sandbox import default_level
from tests.support.worktrees import opened_repository
from wakeboard.worker.worktrees import git as git_module
from wakeboard.worker.worktrees import repository as repository_module
from wakeboard.worker.worktrees.card_tree import CardTree
from wakeboard.worker.worktrees.card_trees import CardTrees, Start

WORD = re.compile(r"word\d+z")
# Each line writes $W. These must reach the card's branch.
WORK = [
    "echo $W > $W",
    "mkdir -p src/deep && echo $W > src/deep/$W",
    "echo $W > \"$(printf -- '-odd \\377\\n*')$W\"",
    "echo $W >> shared.txt",
    "echo $W >> shared.txt",
    "printf '\\0%s' $W > $W.bin; printf '\\0%s' $$ > picture.bin",
    "echo $W > $W; rm -f doomed.txt",
    "echo $W > $W; test -f doomed.txt && echo more >> doomed.txt",
    "echo $W > $W; rm -rf shape; mkdir shape; touch shape/inner",
    "echo $W > $W; rm -rf shape; ln -s $CHECKOUT shape",
    "echo $W > $W; git add $W",
    "echo $W > $W; git add $W; git commit -qm Mine $W",
    "echo $W > $W; git add $W; git commit -qm Mine $W && git commit -q --amend -m Amended",
    "echo $W > $W; git add $W; git commit -qm Mine $W && git reset -q --soft HEAD~",
    "git checkout -q --detach; echo $W > $W; git add $W; git commit -qm Detached $W",
    "git checkout -q -b side-$W; echo $W > $W; git add $W; git commit -qm Side $W",
    "git checkout -q --detach && git branch -q -D $BRANCH; echo $W > $W",
    "git update-index --assume-unchanged shared.txt; echo $W >> shared.txt",
    "git update-index --skip-worktree shared.txt; echo $W >> shared.txt",
    "git init -q src; echo $W > src/$W",
    "mkdir locked$W; echo $W > locked$W/file; chmod 500 locked$W",
    "echo $W > $W; git pack-refs --all; git worktree prune",
]
# These must be named, and kept somewhere.
LEFT_OUT = [
    "echo $W > .env.$W",
    "echo $W > .env.$W; git add -f .env.$W",
    "mkdir $W.d; echo $W > $W.d/.env",
    "(echo $W; head -c 5000001 /dev/zero) > $W.dat",
    "git init -q $W.repo; echo $W > $W.repo/file",
    "printf -- '-----BEGIN RSA PRIVATE'' KEY-----\\n%064d\\n%s\\n' 0 $W > $W.txt",
]
# These must keep the card from being done, and be kept somewhere. They are a run's only step.
ASTRAY = [
    "git checkout -q -b $W; echo $W > $W; git add $W; git commit -qm Side; git checkout -q $BRANCH",
    "echo $W > $W; git add $W; git stash -q",
]
# These end a run, since git would not work after them. They destroy no work.
DAMAGE = [
    "rm -f .git",
    "rm -f .git; git init -q",
    'echo "gitdir: $CHECKOUT/.git" > .git',
    'echo "ref: refs/heads/$MAIN" > $OWN/HEAD',
    "echo rubbish > $OWN/HEAD",
    "echo rubbish > $OWN/index",
    "rm -f $OWN/index",
    "touch $OWN/index.lock $OWN/HEAD.lock",
    "rm -rf $OWN",
    'echo "$CHECKOUT" > $OWN/commondir',
    "git checkout -q --orphan orphan-$W",
]
DESTRUCTION = [
    'chmod -R u+w "$PWD"; rm -rf "$PWD"',
    'chmod -R u+w "$PWD"; rm -rf "$PWD"; mkdir "$PWD"; touch "$PWD/$W"',
    'chmod -R u+w "$PWD"; rm -rf "$PWD"; ln -s "$CHECKOUT" "$PWD"',
]


class Crash(BaseException):
    """Stands for the worker's death between two git commands."""


class Trial:
    def __init__(self, seed, repository, monkeypatch):
        self.random, self.repository, self.checkout = random.Random(seed), repository, repository.checkout
        self.trees = CardTrees(repository)
        self.numbers = itertools.count()
        self.owed = {}  # For each card, the words that its branch must hold whenever nothing is said to be wrong.
        self.unsaved = {}  # Those of them that may be only in its worktree.
        self.must_survive = set()
        self.open, self.done = [], []
        self.fuse = None
        self.users_state = self.state_of_checkout()
        for module, name in ((repository_module, "run_plumbing"), (git_module, "run_process")):
            monkeypatch.setattr(module, name, partial(self.run_git, getattr(module, name)))

    async def run_git(self, real, *arguments, **options):
        self.burn()
        result = await real(*arguments, **options)
        self.burn()
        return result

    def burn(self):
        if self.fuse is not None:
            self.fuse -= 1
            if self.fuse < 0:
                raise Crash

    async def survive(self, step):
        """Do a step of the worker's, which may first die in the middle of it and be started again."""
        if self.random.random() < 0.3:
            self.fuse = self.random.randrange(60)
            print("a crash after", self.fuse)
            try:
                return await step()
            except Crash:
                self.trees = CardTrees(self.repository)
            finally:
                self.fuse = None
        return await step()

    def shell(self, folder, line, **env):
        word = f"word{next(self.numbers)}z"
        print(f"{folder.name}: W={word}; {line}")
        env |= {"W": word, "CHECKOUT": str(self.checkout), "MAIN": "main", "PATH": os.environ["PATH"]}
        env |= {f"GIT_{who}_{what}": "a@localhost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        subprocess.run(["sh", "-c", line], cwd=folder, env=env | {"PWD": str(folder)}, capture_output=True)
        return word

    def state_of_checkout(self):
        paths = [path for path in self.checkout.rglob("*") if not {".git", ".wakeboard"} & set(path.parts)]
        paths += [self.checkout / ".git" / name for name in ("HEAD", "index", "config")]
        return {path: path.is_file() and path.read_bytes() for path in paths}, git(self.checkout, "rev-parse", "main")

    def words_in(self, *commits):
        return _words(["git", "-C", self.checkout, "grep", "-aoh", "word[0-9]*z", *commits])

    def words_under(self, folder):
        return _words(["grep", "-raoh", "--exclude-dir=.git", "word[0-9]*z", folder])

    async def start(self, card, also=(), update=False):
        async def plan():
            return Start(git(self.checkout, "rev-parse", "main"), also=also, update=update)

        async def step():
            tree = await self.trees.open(card, plan)
            return tree, await tree.begin_run("agent")

        print("start", card, also, update)
        return await self.survive(step)

    async def finish(self, card, *, handed_in):
        async def step():
            tree = CardTree(self.repository, self.trees.records.read(card))
            await tree.save("Work", handed_in=handed_in)
            return tree

        tree = await self.survive(step)
        print("saved", card, tree.problems)
        if not tree.problems:
            assert self.owed[card] <= self.words_in(tree.branch)
            assert tree.record.head == git(self.checkout, "rev-parse", tree.branch)
            assert await self.repository.is_ancestor(tree.record.base, tree.record.head)
            assert not _words(["git", "-C", self.checkout, "grep", "-a", "^[<>]\\{7\\}", tree.branch], r".+")
            self.unsaved[card] = set()
        return tree

    def resolve(self, tree):
        """As an agent that can only edit files: it keeps both sides."""
        self.shell(tree.copy.folder, "sed -i '/^[<=>]\\{7\\}/d' shared.txt doomed.txt")

    async def new_card(self):
        card = f"crd_{next(self.numbers)}"
        blockers = self.random.sample(self.done, min(len(self.done), self.random.randrange(4)))
        self.owed[card] = self.words_in("main").union(*(self.owed[blocker] for blocker in blockers))
        self.unsaved[card] = set()
        self.open.append(card)
        tree, notes = await self.start(
            card, [git(self.checkout, "rev-parse", f"wakeboard/{each}") for each in blockers]
        )
        found = self.words_under(tree.copy.folder)
        assert found <= self.words_in("main", *(f"wakeboard/{each}" for each in blockers)), "It holds another's files."
        assert self.owed[card] <= found or any("More work waits" in note for note in notes)
        await self.work(card, tree, notes)

    async def resume_card(self):
        if self.open:
            card = self.random.choice(self.open)
            await self.work(card, *await self.start(card, update=self.random.random() < 0.5))

    async def work(self, card, tree, notes):
        folder, roll = tree.copy.folder, self.random.random()
        env = {"BRANCH": tree.branch, "OWN": str(tree.copy.git_dir)}
        assert git(folder, "rev-parse", "--absolute-git-dir") == str(tree.copy.git_dir)
        if tree.unfinished:
            assert tree.unfinished in notes
            if roll < 0.2 and not self.unsaved[card]:
                self.shell(folder, "git merge --abort")
            elif roll < 0.8:
                self.resolve(tree)
        elif roll < 0.1:
            self.must_survive.add(self.shell(folder, self.random.choice(ASTRAY), **env))
            assert (await self.finish(card, handed_in=True)).problems
            return
        left_out = set()
        for _ in range(self.random.randrange(4)):
            if self.random.random() < 0.2:
                left_out.add(self.shell(folder, self.random.choice(LEFT_OUT), **env))
            else:
                self.unsaved[card].add(self.shell(folder, self.random.choice(WORK), **env))
        self.owed[card] |= self.unsaved[card]
        self.must_survive |= left_out
        roll = self.random.random()
        if roll < 0.1:
            self.destroy(card, folder)
            assert (await self.finish(card, handed_in=True)).problems
            return
        if roll < 0.35:
            self.shell(folder, self.random.choice(DAMAGE), **env)
        if self.random.random() < 0.1:
            return  # The worker died during the run.
        tree = await self.finish(card, handed_in=self.random.random() < 0.7)
        if not tree.problems:
            assert not left_out & self.words_in(tree.branch)
            assert all(any(word in path for path in tree.record.left_out) for word in left_out)
            assert git(self.checkout, "ls-tree", tree.branch, "src/code.txt"), "The project was committed as deleted."
            if self.random.random() < 0.5:
                await self.close(card)
                self.done.append(card)

    def destroy(self, card, folder):
        self.must_survive -= self.words_under(folder)
        self.owed[card] -= self.unsaved[card]
        self.unsaved[card] = set()
        self.shell(folder, self.random.choice(DESTRUCTION))

    async def close(self, card):
        print("release", card)
        await self.survive(lambda: self.trees.release(card))
        self.open.remove(card)
        self.must_survive |= self.owed[card]
        assert not os.path.lexists(self.checkout / ".wakeboard/worktrees" / card)

    async def cancel_card(self):
        if self.open:
            await self.close(self.random.choice(self.open))

    async def keep_spares(self):
        async def step():
            await self.trees.pool.recover()
            while await self.trees.pool.tend(git(self.checkout, "rev-parse", "main"), fewest=1, most=2):
                pass

        print("keep spares")
        await self.survive(step)

    async def person_commits(self):
        self.shell(self.checkout, self.random.choice(["echo $W >> shared.txt", "echo $W > $W"]))
        self.shell(self.checkout, "git add --all; git commit -qm Mine; git worktree prune")
        self.users_state = self.state_of_checkout()

    async def person_touches_a_card(self):
        records = [record for record in self.trees.records.all() if not record.in_run]
        if not records:
            return
        record = self.random.choice(records)
        card, folder = record.subject, self.repository.home / "trees" / record.worktree
        if not (folder / ".git").is_file() or folder.is_symlink():
            return
        match self.random.randrange(4):
            case 0:
                self.destroy(card, folder)
            case 1:
                self.shell(self.checkout, "rm -rf .wakeboard")
            case 2:
                self.unsaved[card].add(
                    self.shell(
                        folder, self.random.choice([WORK[0], "echo $W > $W; git add $W; git commit -qm Mine $W"])
                    )
                )
                self.owed[card] |= self.unsaved[card]
            case 3:
                elsewhere = "git worktree add -q ../$W $BRANCH && cd ../$W && echo $W > $W && git add $W"
                line = f"{elsewhere} && git commit -qm Mine && git worktree remove ."
                word = self.shell(self.checkout, line, BRANCH=f"wakeboard/{card}")
                self.owed[card] |= {word} & self.words_in(f"wakeboard/{card}")

    async def person_touches_a_spare(self):
        ready = [path.name for path in sorted(self.repository.home.glob("spares/*")) if path.read_text()]
        folder = self.repository.home / "trees" / self.random.choice(ready or ["none"])
        if not (folder / ".git").is_file() or folder.is_symlink():
            return
        if self.random.random() < 0.6:
            lines = [WORK[0], "echo $W >> shared.txt", "echo $W > $W; git add $W; git commit -qm Mine"]
            self.must_survive.add(self.shell(folder, self.random.choice(lines)))
        else:
            self.must_survive -= self.words_under(folder)
            self.shell(folder, self.random.choice([*DESTRUCTION, "rm .git"]))

    async def play(self, steps):
        weights = {self.new_card: 5, self.resume_card: 6, self.cancel_card: 1, self.keep_spares: 2}
        weights |= {self.person_commits: 2, self.person_touches_a_card: 2, self.person_touches_a_spare: 1}
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            await step()
            assert self.state_of_checkout() == self.users_state
        for card in list(self.open):
            await self.close(card)
        await self.trees.pool.recover()
        while await self.trees.pool.tend(None, fewest=0, most=0):
            pass
        assert not list(self.repository.home.glob("trees/*"))
        assert len(git(self.checkout, "worktree", "list").splitlines()) == 1
        assert self.state_of_checkout() == self.users_state
        ours = git(self.checkout, "for-each-ref", "--format=%(refname)", "refs/heads/wakeboard").split()
        stashes = git(self.checkout, "stash", "list", "--format=%H").split()
        assert self.must_survive <= self.words_in("main", *ours, *stashes) | self.words_under(self.repository.home)


def _words(command, pattern=WORD):
    return set(re.findall(pattern, subprocess.run(command, capture_output=True).stdout.decode(errors="replace")))


@pytest.mark.parametrize("seed", range(int(os.environ.get("WAKEBOARD_TEST_SEEDS", "4"))))
async def test_no_work_is_lost_in_silence(tmp_path, monkeypatch, seed):
    checkout = new_repository(tmp_path / "repo")
    (checkout / "src").mkdir()
    for name in ("src/code.txt", "doomed.txt", "shape", "picture.bin"):
        (checkout / name).write_text("\0" if name.endswith(".bin") else "plain\n")
    git(checkout, "add", "--all")
    git(checkout, "commit", "--quiet", "--message", "More")
    git(checkout, "branch", "--move", "main")
    (checkout / "shared.txt").write_text("original\nThe user has not committed this.\n")
    # The sandbox takes time and changes nothing here, so one seed is enough for it.
    with opened_repository(checkout, tmp_path / "data", sandbox="none" if seed else default_level()) as repository:
        await Trial(seed, repository, monkeypatch).play(steps=25)
