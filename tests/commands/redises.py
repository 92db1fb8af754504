"""Real Redis servers on loopback. SEINE_REDIS_SERVER and SEINE_REDIS_CLI name others, such as Valkey's."""

import contextlib
import os
import signal
import subprocess

from webs import free_port, wait_until

SERVER = os.environ.get("SEINE_REDIS_SERVER", "redis-server")
CLI = os.environ.get("SEINE_REDIS_CLI", "redis-cli")


class Redis(contextlib.AbstractContextManager):
    """Options are those of redis.conf, with _ for -."""

    def __init__(self, folder, **options):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._options = {
            "bind": "127.0.0.1",
            "port": self.port,
            "dir": folder,
            "save": "",
            "appendonly": "yes",
            "logfile": "log",
            **options,
        }
        self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        flags = [
            str(word)
            for name, value in self._options.items()
            for word in ("--" + name.replace("_", "-"), value)
        ]
        self.process = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", SERVER, *flags])
        wait_until(lambda: self.cli("ping") == "PONG")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def shut_down(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait()

    def cli(self, *words, stdin=None):
        password = self._options.get("requirepass")
        env = {**os.environ, **({"REDISCLI_AUTH": password} if password else {})}
        return subprocess.run(
            [CLI, "-p", str(self.port), *map(str, words)],
            input=stdin,
            capture_output=True,
            text=True,
            env=env,
            timeout=120,
        ).stdout.strip()

    def info(self, section="everything"):
        lines = (line.strip().partition(":") for line in self.cli("info", section).splitlines())
        return {name: value for name, _, value in lines}


class RedisCluster(contextlib.AbstractContextManager):
    """Three masters, each with a replica."""

    def __init__(self, folder):
        self._stack = contextlib.ExitStack()
        self.servers = [
            self._stack.enter_context(
                Redis(
                    folder / str(i),
                    cluster_enabled="yes",
                    cluster_port=free_port(),
                    cluster_node_timeout=2000,
                    repl_diskless_sync_delay=0,
                    repl_ping_replica_period=1,
                )
            )
            for i in range(6)
        ]
        self.url = self.servers[0].url
        self._manage(
            "create", *(f"127.0.0.1:{server.port}" for server in self.servers), "--cluster-replicas", 1
        )
        wait_until(
            lambda: all("cluster_state:ok" in server.cli("cluster", "info") for server in self.servers)
        )
        # A replica that has never had a write from its master does not stand for election.
        wait_until(
            lambda: sum(int(server.info().get("slave_repl_offset", 0)) > 0 for server in self.servers) == 3
        )

    def __exit__(self, *_):
        self._stack.close()

    def _manage(self, *words):
        result = subprocess.run(
            [CLI, "--cluster", *map(str, words), "--cluster-yes"], capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, result.stdout + result.stderr

    def masters(self):
        return [
            server
            for server in self.servers
            if server.process.poll() is None and server.info()["role"] == "master"
        ]

    def replica_of(self, master):
        return next(
            server
            for server in self.servers
            if server.process.poll() is None and server.info().get("master_port") == str(master.port)
        )

    def move_keys(self, source, target):
        """Moves every slot of `source` that has keys, a few keys at a time, as a resharding does."""
        source_id, target_id = source.cli("cluster", "myid"), target.cli("cluster", "myid")
        keys = source.cli("keys", "*").split()
        slots = set(source.cli(stdin="".join(f"cluster keyslot {key}\n" for key in keys)).split())
        for slot in slots:
            assert target.cli("cluster", "setslot", slot, "importing", source_id) == "OK"
            assert source.cli("cluster", "setslot", slot, "migrating", target_id) == "OK"
            while keys := source.cli("cluster", "getkeysinslot", slot, 4).split():
                source.cli("migrate", "127.0.0.1", target.port, "", 0, 5000, "keys", *keys)
            for server in (target, source):
                assert server.cli("cluster", "setslot", slot, "node", target_id) == "OK"
        return len(slots)
