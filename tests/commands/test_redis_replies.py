"""The bytes of each reply: by RedisBloom's documentation for its commands, by a real Redis for the rest."""

import socket
import subprocess

import pytest

from redis_serving import Wire, encoded
from webs import free_port, wait_until

WRONG_TYPE = "-WRONGTYPE Operation against a key holding the wrong kind of value"
CUCKOO_INFO = ("+Size :4960 +Number of buckets :310 +Number of filters :1 +Number of items inserted :4 "
               "+Number of items deleted :1 +Bucket size :2 +Expansion rate :1 +Max iterations :20")
BLOOM_INFO = "+Capacity :100 +Size :512 +Number of filters :1 +Number of items inserted :2 +Expansion rate :2"

# A request, its reply, and its reply in RESP3 if that differs.
MODULE_COMMANDS = [
    ("BF.EXISTS b x", ":0", "#f"),
    ("BF.MEXISTS b x y", "*2 :0 :0", "*2 #f #f"),
    ("BF.CARD b", ":0"),
    ("BF.INFO b", "-ERR not found"),
    ("BF.INSERT b NOCREATE ITEMS x", "-ERR not found"),
    ("bf.Add b x", ":1", "#t"),
    ("BF.ADD b x", ":0", "#f"),
    ("BF.MADD b x y y", "*3 :0 :1 :0", "*3 #f #t #f"),
    ("BF.MEXISTS b x z", "*2 :1 :0", "*2 #t #f"),
    ("BF.CARD b", ":2"),
    ("BF.INFO b", "*10 " + BLOOM_INFO, "%5 " + BLOOM_INFO),
    ("BF.INFO b capacity", "*1 :100", "%1 +Capacity :100"),
    ("BF.INFO b error", "$5 1e-06"),
    ("BF.INFO b colour", "-Invalid information value"),
    ("BF.RESERVE b 0.01 10", "-ERR item exists"),
    ("BF.RESERVE r x 10", "-ERR bad error rate"),
    ("BF.RESERVE r 1 10", "-ERR error rate must be in the range (0.000000, 1.000000)"),
    ("BF.RESERVE r nan 10", "-ERR error rate must be in the range (0.000000, 1.000000)"),
    ("BF.RESERVE r 1e-30 10",
     "-ERR the error rate 1e-30 is below 1e-20, the least that the hash can deliver"),
    ("BF.RESERVE r 0.1 1e3", "-ERR bad capacity"),
    ("BF.RESERVE r 0.1 0", "-ERR capacity must be in the range [1, 1073741824]"),
    ("BF.RESERVE r 0.1 9 EXPANSION", "-ERR no expansion"),
    ("BF.RESERVE r 0.1 9 EXPANSION x", "-ERR bad expansion"),
    ("BF.RESERVE r 0.1 9 EXPANSION -1", "-ERR expansion must be in the range [0, 32768]"),
    ("BF.RESERVE r 0.1 9 EXPANSION 2 NONSCALING", "-Nonscaling filters cannot expand"),
    ("BF.RESERVE r 0.1 9 NOSCALE", "-ERR syntax error"),
    ("BF.RESERVE r 0.1", "-ERR wrong number of arguments for 'bf.reserve' command"),
    ("BF.INSERT r CAPACITY 0 ITEMS x", "-Bad capacity"),
    ("BF.INSERT r ERROR 2 ITEMS x", "-Bad error rate"),
    ("BF.INSERT r EXPANSION x ITEMS x", "-Bad expansion"),
    ("BF.INSERT r SOME ITEMS x", "-Unknown argument received"),
    ("BF.INSERT r NOCREATE ITEMS", "-ERR wrong number of arguments for 'bf.insert' command"),
    ("BF.INSERT r NOCREATE CAPACITY", "-ERR wrong number of arguments for 'bf.insert' command"),
    ("EXISTS r", ":0"),
    ("BF.RESERVE r 1E-9 1 EXPANSION 4", "+OK"),
    ("BF.INSERT r CAPACITY 500 ITEMS ITEMS x", "*2 :1 :1", "*2 #t #t"),
    ("BF.INFO r FILTERS", "*1 :2", "%1 +Number of filters :2"),
    ("BF.INSERT n CAPACITY 2 ERROR 1e-9 NONSCALING ITEMS w x y z",
     "*3 :1 :1 -ERR non scaling filter is full", "*3 #t #t -ERR non scaling filter is full"),
    ("BF.ADD n y", "-ERR non scaling filter is full"),
    ("BF.ADD n x", ":0", "#f"),
    ("BF.INFO n EXPANSION", "*1 $-1", "%1 +Expansion rate _"),

    ("CF.EXISTS c x", ":0", "#f"),
    ("CF.COUNT c x", ":0"),
    ("CF.DEL c x", "-Not found"),
    ("CF.INFO c", "-ERR not found"),
    ("CF.INSERT c CAPACITY 1000 NOCREATE ITEMS x", "-ERR not found"),
    ("CF.ADD c x", ":1", "#t"),
    ("CF.ADD c x", ":1", "#t"),
    ("CF.ADDNX c x", ":0", "#f"),
    ("CF.ADDNX c y", ":1", "#t"),
    ("CF.COUNT c x", ":2"),
    ("CF.DEL c y", ":1", "#t"),
    ("CF.DEL c y", ":0", "#f"),
    ("CF.MEXISTS c x y", "*2 :1 :0", "*2 #t #f"),
    ("CF.INSERT c ITEMS x", "*1 :1", "*1 #t"),
    ("CF.INSERTNX c ITEMS x z", "*2 :0 :1"),
    ("CF.INFO c", "*16 " + CUCKOO_INFO, "%8 " + CUCKOO_INFO),
    ("CF.RESERVE c 10", "-ERR item exists"),
    ("CF.RESERVE s x", "-Bad capacity"),
    ("CF.RESERVE s 7 BUCKETSIZE 4", "-Capacity must be in the range [2 * BUCKETSIZE, 1073741824]"),
    ("CF.RESERVE s 9 BUCKETSIZE 256", "-BUCKETSIZE: value must be in the range [1, 255]"),
    ("CF.RESERVE s 9 MAXITERATIONS x", "-Couldn't parse MAXITERATIONS"),
    ("CF.RESERVE s 9 EXPANSION", "-ERR wrong number of arguments for 'cf.reserve' command"),
    ("CF.RESERVE s 2 BUCKETSIZE 1 EXPANSION 0", "+OK"),
    ("CF.INSERT s ITEMS 1 1 1 1", "*4 :1 :1 :-1 :-1", "*4 #t #t #f #f"),
    ("CF.INSERTNX s ITEMS 1 2", "*2 :0 :-1"),
    ("CF.ADD s x", "-Filter is full"),
    ("CF.DEL s 1", ":1", "#t"),
    ("CF.ADD s x", ":1", "#t"),

    *((request, WRONG_TYPE) for request in [
        "BF.ADD c x", "BF.RESERVE c 0.1 9", "BF.CARD c", "BF.INFO c", "CF.ADD b x", "CF.COUNT b x"]),
    ("BF.EXISTS c x", ":0", "#f"),
    ("TYPE b", "+MBbloom--"),
    ("TYPE c", "+MBbloomCF"),
    ("SCAN 0 TYPE MBbloomCF MATCH [c-n]", "*2 $1 0 *1 $1 c"),
]

# MAKE stands for a command that makes a key, and answers 1.
CORE_COMMANDS = r"""
    PING; NOTHING a b; GET_OUT; AUTH; AUTH wrong; AUTH other sesame; AUTH a b c; HELLO 4; HELLO x; MULTI
    HELLO 3 AUTH default wrong; HELLO 3 AUTH default; AUTH default sesame; AUTH sesame; VERSION
    PING; ping hello; PING a b; ECHO é; ECHO; SELECT 16; SELECT -1; SELECT one; SELECT 01
    CLIENT; CLIENT GETNAME; CLIENT SETNAME é; CLIENT SETNAME a b; CLIENT SETNAME spider; CLIENT GETNAME
    MAKE one x; MAKE two x; EXISTS one one none; TYPE none; DBSIZE; SELECT 15; EXISTS one; MAKE one x
    KEYS *; KEYS o?e; KEYS *n*e; KEYS [^o]*; KEYS [p-n]n\e; KEYS on; KEYS one*; KEYS one?; KEYS [a-z]*[xe]
    SCAN 0; SCAN x; SCAN 0 COUNT 0; SCAN 0 MATCH; SCAN 0 MATCH t* COUNT 99
    FLUSHDB NOW; FLUSHDB; DBSIZE; SELECT 0; DEL one one none; UNLINK two; DEL; MAKE one x; SELECT 1
    FLUSHALL ASYNC; SELECT 0; DBSIZE; EXEC; DISCARD; MULTI; EXEC
    MULTI; MULTI; MAKE one x; SELECT 99; SELECT 2; PING; EXISTS one; EXEC; SELECT 0; EXISTS one
    MULTI; DEL one; DISCARD; MULTI; DEL one; NOTHING; PING; EXEC; MULTI; DEL; EXEC; EXISTS one
    MULTI; DEL one; RESET; EXISTS one; AUTH sesame; EXISTS one; CLIENT GETNAME; QUIT
"""


@pytest.fixture
def real_redis(running, tmp_path):
    port = free_port()
    process = running(subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", "redis-server", "--bind", "127.0.0.1", "--port", str(port),
         "--requirepass", "sesame", "--save", ""], cwd=tmp_path, stdout=subprocess.DEVNULL))

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0
    try:
        wait_until(listens)
        yield running(Wire(port))
    finally:
        process.kill()


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_filters_answer_as_redisbloom_does(filter_server, protocol):
    wire = filter_server().wire()
    assert f"$5 proto :{protocol}" in wire.ask(f"HELLO {protocol}")
    for request, *replies in MODULE_COMMANDS:
        assert wire.ask(request) == replies[-1 if protocol == 3 else 0], request


@pytest.mark.parametrize("protocol", [2, 3])
def test_the_rest_answers_as_a_real_redis_does(filter_server, real_redis, protocol):
    ours = filter_server("--token", "sesame").wire()
    for request in CORE_COMMANDS.strip().replace("\n", ";").split(";"):
        if request.strip() == "VERSION":
            assert ours.ask(f"HELLO {protocol}")[:3] == real_redis.ask(f"HELLO {protocol}")[:3]
            continue
        reply = ours.ask(request.replace("MAKE", "BF.ADD")).replace("#t", ":1")
        assert reply == real_redis.ask(request.replace("MAKE", "SADD")), request
    assert ours.reply() == ""


def test_a_client_that_shuts_its_side_still_gets_its_replies(filter_server):
    wire = filter_server().wire()
    wire.socket.sendall(b"BF.ADD k 'a b'\n\n" + encoded("BF.ADD", "k", "a b") + b"*1\r\n$4\r\nPI")
    wire.socket.shutdown(socket.SHUT_WR)
    assert wire.file.read() == b":1\r\n:0\r\n"


def test_an_error_that_quotes_a_client_stays_one_line(filter_server):
    wire = filter_server().wire()
    wire.socket.sendall(encoded(b"\r\n+OK", b"\x1b[2J"))
    assert wire.reply() == r"-ERR unknown command '\x0D\x0A+OK', with args beginning with: '\x1B[2J' "
    assert wire.ask("PING") == "+PONG"
