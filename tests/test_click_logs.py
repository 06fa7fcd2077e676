import gzip
import json
import os
from io import BytesIO

import pytest

from es_cmrm.errors import InputError
from es_cmrm.sources.tables.clicks import Click, Unreadable, follow_clicks, read_clicks, ubi_click

CLEAN = [Click("a.jpg", "polar bear", 2), Click("b.jpg", "café, paris", 1200)]


def event(image="a.jpg", action="click", **more):
    attributes = {"object": {"object_id": image}}
    return {"action_name": action, "query_id": "q1", "event_attributes": attributes, **more}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


QUERY = {"query_id": "q1", "user_query": "sky"}
LOGS = [
    'image,query,clicks\na.jpg,polar bear,2\nb.jpg,"café, paris",1200\nc.jpg,unclicked,0\n',
    "\ufeffLog\r\n\r\nQuery;Count;File\r\npolar\xa0bear;2,0;a.jpg\r\n;;\r\ncafé, paris;1 200;b.jpg",
    "a.jpg\tpolar bear\t2\nb.jpg\tcafé, paris\t1200\n",
    "image\tquery\tclicks\na.jpg\tpolar bear\t2\nimage\tquery\tclicks\nb.jpg\tcafé, paris\t1.2E+03",
    lines(*(click._asdict() for click in CLEAN)),
]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path, unreadable = tmp_path / "log", Unreadable()
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_clicks(path, unreadable, **options)), unreadable

    return read


def followed(stream, position=0):
    return list(follow_clicks(stream, Unreadable(), position=position))


@pytest.mark.parametrize("log", LOGS)
def test_every_layout_gives_the_same_clicks(read, log):
    assert read(log) == read(gzip.compress(log.encode())) == (CLEAN, Unreadable())
    assert [click for click, _ in followed(BytesIO(log.encode()))] == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_logs_as_excel_saves_them(read, encoding):
    log = LOGS[3].encode(encoding)
    assert read(log) == (CLEAN, Unreadable())
    (first, position), second = followed(BytesIO(log))
    assert [first, second[0]] == CLEAN
    assert followed(BytesIO(log), position) == [second]


def test_an_unaggregated_log_with_users(read):
    clicks, _ = read("time,session_id,query,image\n1,s1,sky,a.jpg\n2,,sky,a.jpg\n")
    assert clicks == [Click("a.jpg", "sky", 1, "s1"), Click("a.jpg", "sky", 1, None)]


def test_a_stray_quote_in_clickture_costs_nothing(read):
    clicks, _ = read('/k+1\t"big sky\t3\nk/2\t12" single\t1\n')
    assert clicks == [Click("/k+1", '"big sky', 3), Click("k/2", '12" single', 1)]


def test_half_of_a_query_with_a_line_break_is_not_learned(read):
    clicks, unreadable = read('query,image\n"red\ncar",a\n"sky, blue",b\n')
    assert clicks == [Click("b", "sky, blue", 1)]
    assert "line break" in unreadable.examples[-1]


def test_bad_lines_are_counted_without_their_text(read):
    bad = [b"a,secret,x", b"a,secret,-1", b"a,secret,1.234", b'a,"secret,1', b"a,secret\x81,1"]
    log = [b"image,query,clicks", *bad, b"a,secret", b",secret,1", b"a,secret,1,1", b"a,sky,1"]
    clicks, unreadable = read(b"\n".join(log))
    assert (clicks, unreadable.count) == ([Click("a", "sky", 1)], 8)
    assert [example[:6] for example in unreadable.examples] == [f"line {n}" for n in range(2, 7)]
    assert "--encoding" in unreadable.examples[4]
    assert "secret" not in str(unreadable)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("a.jpg,secret,1\n", "no header"),
        (gzip.compress(LOGS[0].encode(), mtime=0)[:-9], "Cannot read"),
    ],
)
def test_a_log_that_cannot_be_used(read, log, cause):
    with pytest.raises(InputError, match=cause):
        read(log)


def test_ubi_events_with_their_queries_file(read, tmp_path):
    (tmp_path / "queries").write_text(lines({"index": {}}, {"_source": QUERY}))
    log = lines(
        {"index": {}},
        event(7, client_id="c"),
        event(action="impression"),
        event(query_id="unknown"),
        event(query_id="q2", user_query="sun"),
    )
    clicks, unreadable = read(log, queries=tmp_path / "queries")
    assert (clicks, unreadable.count) == ([Click("7", "sky", 1, "c"), Click("a.jpg", "sun", 1)], 1)


@pytest.mark.parametrize("log", [lines(QUERY, event()), lines(event(), QUERY)])
def test_ubi_records_of_both_kinds_in_any_order(read, log):
    assert read(log) == ([Click("a.jpg", "sky", 1)], Unreadable())


def test_an_event_from_a_cluster():
    assert ubi_click(event(), {"q1": "sky"}.get) == Click("a.jpg", "sky", 1)
    assert ubi_click(event(), {}.get) is None
    assert ubi_click(event(event_attributes=None), {"q1": "sky"}.get) is None


@pytest.mark.parametrize("log", [*LOGS, lines(QUERY, event(), event("b.jpg"))])
def test_resuming_a_file_or_a_pipe_loses_and_repeats_nothing(log):
    whole = followed(BytesIO(log.encode()))
    assert len(whole) == 2
    for done, (_, position) in enumerate(whole, 1):
        assert followed(BytesIO(log.encode()), position) == whole[done:]
        reader, writer = os.pipe()
        os.write(writer, log.encode())
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            assert followed(pipe, position) == whole[done:]


def test_following_waits_for_a_whole_line_and_notices_truncation(tmp_path):
    path = tmp_path / "log"
    with path.open("wb", buffering=0) as writer, path.open("rb") as stream:
        clicks = follow_clicks(stream, Unreadable(), follow=True)
        writer.write(b"image,query,clicks\na.jpg,sky,1")
        assert next(clicks) == (None, 19)
        writer.write(b"2\n")
        assert next(clicks) == (Click("a.jpg", "sky", 12), 32)
        writer.truncate(0)
        with pytest.raises(InputError, match="rotated"):
            next(clicks)


def test_a_stream_that_cannot_be_followed():
    with pytest.raises(InputError, match="rotated"):
        followed(BytesIO(LOGS[0].encode()), 1000)
    with pytest.raises(InputError, match="CR"):
        followed(BytesIO(LOGS[0].replace("\n", "\r").encode()))
