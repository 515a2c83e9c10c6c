"""`files translate`, and the forms that a dictionary may have."""

import json

import pytest
from kit.in_process import csv_rows, save

SURVEY = "id,Sex,state\n1,1,01\n2, 2,9\n3,,9\n4,1,1\n"


@pytest.mark.parametrize(
    ("name", "dictionary"),
    [
        ("d.csv", "column,code,label\nsex,1,male\nsex,2,female\nstate,01,on\nother,1,x\n"),
        ("d.csv", "Label;Column;Code\r\nmale;sex;1\r\nfemale;;2\r\non;state;01\r\n"),
        ("d.csv", "column,code,label\nSEX,1,male\nsex,2,female\nstate,01,on\nState,01,x\nState,9,y\n"),
        ("d.txt", "sex\t1\tmale\nsex\t2\tfemale\nstate\t01\ton\n"),
        ("d.yml", "sex: {1: male, 2: female}\nstate:\n  01: on\n"),
        ("d.json", json.dumps({"sex": {"1": "male", "2": "female"}, "state": {"01": "on"}}, indent="\t")),
    ],
    ids=range(6),
)
def test_codes_become_labels_and_unknown_ones_are_listed(files, name, dictionary):
    save("in.csv", SURVEY)
    save(name, dictionary)
    told = files(f"translate in.csv --dictionary {name} -o out.csv")
    assert csv_rows("out.csv")[1:] == [
        ["1", "male", "on"],
        ["2", "female", "9"],
        ["3", "", "9"],
        ["4", "male", "1"],
    ]
    assert told.err.splitlines() == [
        'in.csv:3: state: unknown code "9", in 2 rows',
        'in.csv:5: state: unknown code "1", in 1 row',
    ]
    files(f"translate in.csv --dictionary {name} -o out.csv --strict", exits=1)


def test_labels_that_name_no_column_go_only_where_they_are_asked_for(files):
    save("in.jsonl", '{"id": 1, "ok": 1}\n{"id": 2, "ok": 7}\n')
    save("d.csv", "code,label\n1,yes\n")
    assert "--column" in files("translate in.jsonl --dictionary d.csv -o out.csv", exits=2).err
    assert files("translate in.jsonl --dictionary d.csv --column ok -o - --format jsonl").out == (
        '{"id":1,"ok":"yes"}\n{"id":2,"ok":7}\n'
    )


def test_the_first_line_of_a_list_without_a_header_is_a_code_too(files):
    save("in.csv", "n,land\n1,NA\n2,DE\n")
    save("d.csv", "NA,Namibia\nDE,Germany\n")
    assert (
        files("translate in.csv --dictionary d.csv --column land -o -").out
        == "n,land\n1,Namibia\n2,Germany\n"
    )


def test_two_columns_of_a_wide_table_serve_as_a_dictionary(files):
    save("in.csv", "n,land\n1,NA\n")
    save("d.csv", "no,land,capital,name\n1,NA,Windhoek,Namibia\n")
    assert "--code" in files("translate in.csv --dictionary d.csv -o -", exits=2).err
    assert files("translate in.csv --dictionary d.csv --code land --label name -o -").out.endswith(
        "1,Namibia\n"
    )


@pytest.mark.parametrize(
    ("dictionary", "message"),
    [
        ("column,code,label\nSex,1,a\nSex,1,b\n", 'd.csv:3: "1" is "b" here, and "a" on line 2'),
        ("column,code,label\nSex,1,\nSex,2,b\n", 'd.csv:2: "1" needs one text'),
        ("column,code,label\ngender,1,a\n", "is for gender, and the table has id, Sex, state"),
    ],
    ids=range(3),
)
def test_a_faulty_dictionary_is_refused(files, dictionary, message):
    save("in.csv", SURVEY)
    save("d.csv", dictionary)
    assert message in files("translate in.csv --dictionary d.csv -o out.csv", exits=2).err
