//! Variables, and the scripts that compute with them.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, call, calls, say, script};

use crate::{FAST, WRITABLE, app, assert_mentions};

fn run(app: &App, code: &str) -> Value {
    app.terret_with_input(&["call", "run_python", "-", "--thread", "t"], json!({"code": code}).to_string().as_bytes())
        .last()
}

#[test]
fn twenty_large_results_give_an_exact_answer_and_a_small_prompt() {
    for bytes in [20_000_u64, 2_000_000] {
        let names = (1..=20).map(|n| format!("rows_{n}")).collect::<Vec<_>>().join(", ");
        let total = script(&format!("final_answer(sum(row['amount'] for part in [{names}] for row in part))"));
        let model =
            Mock::script((0..20).map(|seed| call("rows", json!({"seed": seed, "bytes": bytes}))).chain([total]));
        let finished = app(&["kit"], "").model(&model).ask("Add it all up.").exits(0);
        let expected: u64 = (0..20).flat_map(|seed| (0..bytes / 200).map(move |n| seed + n)).sum();
        assert_eq!(finished.last()["answer"], expected);
        assert!(model.last().bytes < 40_000, "{} bytes", model.last().bytes);
    }
}

#[test]
fn twenty_long_articles_also_give_a_small_prompt() {
    let model = Mock::script(vec![call("read_file", json!({"path": "out/article"})); 20]);
    let app = app(&["kit"], WRITABLE).model(&model);
    app.write("out/article", "The \"reins\" pass through a ring.\n".repeat(600));
    app.ask("Read.").exits(0);
    assert!(model.last().results()[0]["data"].as_str().unwrap().len() > 4000);
    assert!(model.last().bytes < 40_000, "{} bytes", model.last().bytes);
}

#[test]
fn the_first_request_is_short_and_waits_for_no_interpreter() {
    let model = Mock::script([]);
    let cache = tempfile::tempdir().unwrap();
    let app = app(&["kit"], "tools = [\"add\"]").model(&model).env("TERRET_CACHE", cache.path().to_str().unwrap());
    let offered =
        [("fast", 3000, &["run_python", "add"][..]), ("balanced", 4000, &["run_python", "update_plan", "add"])];
    for (mode, limit, tools) in offered {
        assert!(!app.terret(&["run", "hi", "--mode", mode]).exits(0).stderr.contains("interpreter"));
        assert_eq!(model.last().tool_names(), tools);
        assert!(model.last().bytes < limit);
    }
    app.terret(&["run", "hi", "--mode", "accurate"]).exits(0);
    assert!(model.requests().iter().all(|request| request.bytes < 4000));
}

#[test]
fn a_scripts_calls_pass_the_gate_and_return_envelopes() {
    let code = "plus = add
both = parallel([(meet, {'me': 'a', 'other': 'b'}), ('meet', {'me': 'b', 'other': 'a'})])
final_answer([plus(a='1', b=2), add(3, 4)['data'], add(a=1)['code'], look_up()['code'], both[1]])";
    let model =
        Mock::script([calls([("run_python", json!({"code": code})), ("pay", json!({"to": "late", "amount": 1}))])]);
    let app = app(&["kit"], WRITABLE).model(&model);
    let finished = app.ask("go").exits(0);
    assert_eq!(
        finished.last()["answer"],
        json!([{"ok": true, "data": 3}, 7, "bad_input", "not_found", {"ok": true, "data": true}])
    );
    let made = finished.events("tool_call");
    assert_eq!((&made[3]["tool"], &made[3]["parent"]), (&json!("add"), &made[0]["id"]));
    assert_eq!((model.requests().len(), app.read("out/payments")), (1, String::new()));
}

#[test]
fn top_level_values_are_kept_only_if_the_script_succeeds() {
    let app = app(&["kit"], "");
    run(&app, "xs = [1]\nlost = 1\nadd = add(a=1, b=1)\nدما = 18446744073709551615\ndef f(): pass");
    assert_eq!(run(&app, "xs.append(2)\nlost = {1}")["ok"], true);
    assert_eq!(run(&app, "xs.append(3)\n1 / 0")["code"], "script_error");
    assert_eq!(run(&app, "print(xs, add(a=2, b=2)['data'], دما)")["data"], "[1, 2] 4 18446744073709551615\n");
    assert_mentions(&run(&app, "print(lost)")["error"], "NameError");
    assert_eq!(run(&app, "len(xs)")["data"], "2");
}

#[test]
fn a_runaway_or_prying_script_fails_and_the_variables_are_intact() {
    let app = app(&["kit"], "[limits]\nscript_timeout = \"3s\"\nscript_memory = \"64MiB\"");
    run(&app, "kept = [1, 2]");
    let nested = format!("x = {}{}", "[".repeat(200_000), "]".repeat(200_000));
    let attempts = [
        ("while True: pass", &["timeout"][..]),
        ("xs = []\nwhile True: xs.append('x' * 1000000)", &["out_of_memory"]),
        (&nested, &["script_error", "crashed"]),
        ("x = []\nfor i in range(200000): x = [x]\nfinal_answer(x)", &["script_error", "crashed"]),
        ("def f(): return f()\nf()", &["script_error"]),
        ("while True: print('x' * 10000)", &["script_error"]),
        ("open('agent.toml').read()", &["script_error"]),
        ("import os\nprint(os.environ['TERRET_CACHE'])", &["script_error"]),
        ("import socket", &["script_error"]),
        ("import importlib\nimportlib.import_module('socket').socket()", &["script_error"]),
    ];
    for (code, codes) in attempts {
        let envelope = run(&app, &format!("kept.append(3)\n{code}"));
        assert!(codes.iter().any(|code| envelope["code"] == *code), "{code:.50}: {envelope}");
    }
    assert_eq!(run(&app, "print(kept)")["data"], "[1, 2]\n");
}

#[test]
fn time_spent_in_tools_is_not_the_scripts_own() {
    let app = app(&["kit"], &format!("{WRITABLE}[limits]\nscript_timeout = \"1s\""));
    assert_eq!(run(&app, "append(path='out/log', line='x', millis=1500)['ok']")["data"], "True");
}

#[test]
fn an_error_is_short_with_its_line_and_a_missing_module_lists_real_ones() {
    let app = app(&["kit"], "");
    assert_eq!(run(&app, "print('a')\n\n{}['k']")["error"], "line 3: KeyError: 'k'\nIt had printed:\na");
    assert_mentions(&run(&app, "x = 1\nif x")["error"], "line 2: SyntaxError");
    let error = run(&app, "import pandas")["error"].take();
    let modules = error.as_str().unwrap().split_once("such as: ").unwrap().1.trim_end_matches('.');
    assert_eq!(run(&app, &format!("import {modules}"))["ok"], true);
}

#[test]
fn async_habits_are_accepted_and_run_in_order() {
    let code = "import asyncio
from asyncio import gather as both
async def note(line):
    await asyncio.sleep(1)
    return (await append(path='out/log', line=line))['data']
async def main():
    return await asyncio.gather(note('await a'), note('b')) + await both(*[note(c) for c in 'cd'])
if __name__ == '__main__':
    print(f'{asyncio.run(main())}')";
    let app = app(&["kit"], WRITABLE);
    assert_eq!(run(&app, code), json!({"ok": true, "data": "['await a', 'b', 'c', 'd']\n"}));
    assert_eq!(app.read("out/log"), "await a\nb\nc\nd\n");
}

#[test]
fn common_idioms_work_and_a_generator_makes_no_more_calls_than_it_needs() {
    let app = app(&["kit"], WRITABLE);
    let code = "```python\nd = {'a': 1, 'B': 2}\n\
        print(max(d, key=d.get), sorted(d, key=str.lower), next((k for k in d if d[k] > 1), None))\n```";
    assert_eq!(run(&app, code)["data"], "B ['a', 'B'] B\n");
    assert_eq!(run(&app, "any(n > 1 for n in echo(value=[2])['data'])")["data"], "True");
    assert_eq!(run(&app, "any(pay(to=n, amount=1)['ok'] for n in 'xyz')")["data"], "True");
    assert_eq!(app.read("out/payments"), "x 1\n");
}

#[test]
fn a_script_that_fails_in_any_way_says_which_calls_it_had_made() {
    let app = app(&["kit"], &format!("{WRITABLE}[limits]\nscript_timeout = \"3s\""));
    for (ending, cause) in [("1 / 0", "ZeroDivisionError"), ("while True: pass", "time limit")] {
        let code = format!("add(1, 2)\nfor n in (11, 22, 33): pay('x', n)\npay('refused')\n{ending}");
        let error = run(&app, &code)["error"].take();
        for words in [cause, r#"pay {"to":"x","amount":11} succeeded"#, ":22}", ":33}", "1 read-only call, of add"] {
            assert_mentions(&error, words);
        }
        assert!(!error.to_string().contains("refused"), "{error}");
    }
    let error = run(&app, "for n in range(100): pay('x', n)\n1 / 0")["error"].take();
    assert!(error.to_string().len() < 2000);
    [":0}", "84 more, of which 0 failed", ":99}"].iter().for_each(|words| assert_mentions(&error, words));
}

#[test]
fn a_users_file_is_a_variable_that_stays_out_of_the_prompt() {
    let model = Mock::script([script("final_answer([len(notes), notes[-3:], orders[0]['id'], n])")]);
    let app = app(&[], "").model(&model);
    app.write("notes.csv", format!("\u{feff}{}end", "1,2\r\n".repeat(100_000)));
    app.write("orders.json", r#"[{"id": 7}]"#);
    let finished =
        app.terret(&["run", "go", "--var", "notes=@notes.csv", "--var", "orders=@orders.json", "--var", "n=3"]);
    assert_eq!(finished.exits(0).stdout, "[500003,\"end\",7,3]\n");
    assert!(model.last().bytes < 4000 && model.last().mentions("notes holds a text of 500003 characters"));

    app.write("bad.json", "{");
    for (variable, complaint) in
        [("x=@none", "none"), ("x=@bad.json", "is not JSON"), ("my-x=1", "`my_x`"), ("x", "NAME=@FILE")]
    {
        app.terret(&["run", "go", "--var", variable]).exits(2).complains(&[complaint]);
    }
}

#[test]
fn in_the_text_protocol_a_python_block_is_a_script() {
    let model = Mock::script([say("Like so:\n```python\nprint(add(a=1, b=2)['data'])\n```\nThat gives 9."), say("3")]);
    app(&["kit"], FAST).model(&model).env("LLM_TOOL_CALLING", "text").ask("go").exits(0);
    assert!(model.last().mentions(r#""data":"3\n""#) && !model.last().mentions("That gives 9."));
}

#[test]
fn tools_with_awkward_names_are_distinct_for_models_and_for_scripts() {
    let model = Mock::script([]);
    let app = app(&["bare"], &format!("{FAST}tools = [\"a?b\", \"docs.*\", \"long*\", \"sum\"]"));
    let app = app.model(&model);
    app.ask("What is there?");
    let offered = model.last();
    let own = json!(["a-b", "a_b", "docs.create", "sum", "long_".repeat(20)]);
    let in_python = offered.body["tools"].as_array().unwrap()[1..].iter().map(|tool| {
        let name = tool["function"]["name"].as_str().unwrap();
        let description = tool["function"]["description"].as_str().unwrap();
        format!(
            "{}()['data']",
            description.split_once("In Python: ").map_or(name, |(_, alias)| alias.trim_end_matches(')'))
        )
    });
    let by_script = script(&format!("final_answer([{}])", in_python.collect::<Vec<_>>().join(", ")));
    let model = Mock::script([calls(offered.tool_names()[1..].iter().map(|name| (*name, json!({})))), by_script]);
    assert_eq!(app.model(&model).ask("go").last()["answer"], own);
    assert_eq!(model.last().results().iter().map(|result| result["data"].clone()).collect::<Value>(), own);
}
