//! What Terret does for a block that guesses, and what it stops such a block from doing.

use serde_json::{Value, json};
use terret_test_support::{App, Mock, block, say};

use crate::{FAST, app};

const PORT: &str = r#"
from terret import Failure, tool

BOATS = [{"boatId": f"b{n}", "boat_name": name, "state": state, "dues_eur": 10 * n} for n, (name, state) in enumerate(
    [("Tern", "moored"), ("Skua", "away"), ("Gull", "moored"), ("Auk", "away")], 1)]

@tool(read_only=True)
def search_boats(name: str):
    "Finds boats."
    return {"found": [boat for boat in BOATS if name in boat["boat_name"]]}

@tool(read_only=True)
def get_boat(boat_id: str):
    "Gives a boat."
    for boat in BOATS:
        if boat["boatId"] == boat_id:
            return boat
    raise Failure("not_found", "No such boat.")

@tool(read_only=True)
def list_calls(boat_id: str | None = None, page: int = 1):
    "Lists calls at the port."
    calls = [{"id": n, "boat_id": "b1", "pilot_id": f"p{n % 2}"} for n in range(6) if boat_id in (None, "b1")]
    return {"calls": calls[2 * page - 2 : 2 * page], "has_more": 2 * page < len(calls)}

@tool(read_only=True)
def list_tides(harbour_id: str | None = None, page: int = 1):
    "Lists tides, without end."
    return {"tides": [] if harbour_id else [{"page": page}], "has_more": not harbour_id}

@tool(read_only=True)
def get_buoy(buoy: str):
    "Gives a buoy."
    return {"buoy": buoy, "seaward": f"N-{int(buoy[2:]) + 1}", "depths": [3, 4, 5.5]}

@tool
def bill(boat_id: str):
    "Bills a boat."
    return "billed"
"#;

fn port(model: &Mock, config: &str) -> App {
    let app = app(&[], config).model(model).env("LLM_TOOL_CALLING", "code");
    app.write("plugins/port.py", PORT);
    app
}

/// What came of a run in which the model wrote some blocks.
struct Played {
    /// The tools that were called, in order.
    tools: Vec<String>,
    /// What followed the last block.
    report: String,
}

impl Played {
    fn times(&self, tool: &str) -> usize {
        self.tools.iter().filter(|called| *called == tool).count()
    }

    #[track_caller]
    fn reports(&self, words: &str) -> &Self {
        assert!(self.report.contains(words), "{words:?} is not in {}", self.report);
        self
    }
}

fn play_in(set_up: impl Fn(&Mock) -> App, request: &str, blocks: &[&str]) -> Played {
    let model = Mock::script(blocks.iter().map(|code| block(code)));
    let output = set_up(&model).ask(request).exits(0);
    let tools = output.events("tool_call").iter().map(|call| call["tool"].as_str().unwrap().to_owned()).collect();
    let shown = model.requests().swap_remove(blocks.len());
    Played { tools, report: shown.last_message() }
}

fn play(request: &str, blocks: &[&str]) -> Played {
    play_in(|model| port(model, ""), request, blocks)
}

fn answer_of(blocks: &[&str]) -> Value {
    let model = Mock::script(blocks.iter().map(|code| block(code)));
    port(&model, "").ask("go").exits(0).last()["answer"].take()
}

#[test]
fn a_key_that_can_mean_one_thing_is_read_as_that() {
    let code = "
boat = search_boats('Skua')['results'][0]
final_answer([boat['id'], boat['name'], boat['dues'], len(search_boats()['found']), get_boat(search_boats('Auk'))['state']])";
    assert_eq!(answer_of(&[code]), json!(["b2", "Skua", 20, 4, "away"]));
    play("go", &["print(get_boat('b1')['dues'])"]).reports("('dues' was read as 'dues_eur'.)");
    play("go", &["print(list_calls()['calls'][0]['pilot'])"]).reports("KeyError: 'pilot'");
    play("go", &["print(search_boats('')['found']['dues'])"]).reports("TypeError");
    play("go", &["print(len(search_boats('')['found']['wrecks']))"]).reports("TypeError");
    play("go", &["rows = [{'id': 1, 'tax': 9}, {'id': 2, 'before_tax': 90}]", "sum(row['tax'] for row in rows)"])
        .reports("KeyError");
}

#[test]
fn a_lead_is_followed_and_its_result_is_a_variable() {
    let wrong = "print(len(list_calls('p1')['calls']))";
    play("go", &[wrong]).reports("Filtering by boat_id found nothing.").reports("'p1' is under 'pilot_id'");
    assert_eq!(answer_of(&[wrong, "final_answer(len(list_calls_result))"]), 6);
    play("go", &["get_boat('Gull')"]).reports("get_boat(boat_id='Gull') raised").reports("'boatId': 'b3'");
}

#[test]
fn no_call_is_added_in_fast_mode_or_where_a_policy_would_be_asked() {
    let guarded = |model: &Mock| {
        let app = port(model, "");
        app.policy("tool_approvals/search", "required_tools: search_boats", "Really?");
        app
    };
    let wrong = ["get_boat('Gull')"];
    for played in [play_in(|model| port(model, FAST), "go", &wrong), play_in(guarded, "go", &wrong)] {
        assert_eq!(played.reports("First print search_boats('Gull').").times("search_boats"), 0);
    }
}

#[test]
fn a_lead_into_a_long_list_is_given_up_after_ten_calls() {
    let played = play("go", &["print(list_tides('h1'))"]);
    assert_eq!(played.reports("Look at all the rows first").times("list_tides"), 11);
}

#[test]
fn the_first_page_that_a_failed_block_found_becomes_the_whole_list() {
    let guess = "calls = list_calls()\nprint(calls['calls'][0]['tonnage'])";
    assert_eq!(answer_of(&[guess, "final_answer(len(calls['calls']))"]), 6);
}

#[test]
fn a_result_that_a_lead_fetched_in_vain_does_not_count_as_seen() {
    let blocks = ["get_boat('Dodo')", "print(search_boats('Tern')['found'][0]['state'])"];
    play("go", &blocks).reports("search_boats(name='Tern') returned");
}

#[test]
fn the_names_of_a_tables_columns_are_not_taken_for_its_rows() {
    let code = "
table = lambda rows: {'columns': ['id', 'a', 'b'], 'rows': rows}
final_answer([all_pages(table([{'id': 1}])), all_pages(table([])), [row['id'] for row in table([{'id': 2}])]])";
    assert_eq!(answer_of(&[code]), json!([[{"id": 1}], [], [2]]));
}

#[test]
fn a_kept_page_is_not_taken_for_the_list() {
    play("go", &["page = list_calls()", "print([call['id'] for call in page['calls']])"]).reports("only one page");
}

#[test]
fn a_search_for_an_id_gives_its_row_and_a_name_stands_for_its_id_the_second_time() {
    play("go", &["print(search_boats('b4')['found'][0]['boat_name'])"]).reports("Output:\nAuk");
    play("go", &["get_boat('Gull')", "print(get_boat('Gull')['boatId'])"]).reports("Output:\nb3");
}

#[test]
fn a_read_that_finds_nothing_is_left_so_where_the_block_may_count_on_that() {
    assert_eq!(play("go", &["for boat in search_boats('b4')['found']:\n    bill(boat['boatId'])"]).times("bill"), 0);
    let caught = "try:\n    get_boat('Gull')\nexcept ToolError:\n    final = 'none'";
    assert_eq!(answer_of(&["get_boat('Gull')", caught, "final_answer(final)"]), "none");
    play("go", &["print(get_boat('b2')['state'], len(search_boats('Dodo')['found']))"]).reports("Output:\naway 0");
}

#[test]
fn an_action_on_a_guess_is_held_back() {
    let every = "for boat in search_boats('')['found']:\n    bill(boat['boatId'])";
    let played = play("Charge the moored boats.", &[every]);
    assert_eq!(played.reports("bill was not called.").reports("whose 'state' is 'moored'").times("bill"), 0);
    assert_eq!(play("Charge all the boats.", &[every]).times("bill"), 4);
    assert_eq!(play("Charge the moored boats.", &[every, every]).times("bill"), 4);
    for guess in ["bill(get_boat('b1')['id'])", "bill(search_boats('')['hits'][0]['boatId'])"] {
        assert_eq!(play("go", &[guess]).reports("KeyError").times("bill"), 0);
    }
}

#[test]
fn the_model_is_told_which_actions_were_made() {
    play("go", &["bill('b1')\nbill('b2')"]).reports("not to be done again: bill(boat_id='b1'), bill(boat_id='b2').");
    play("go", &["for boat in []:\n    bill(boat)\nprint('Billed.')"]).reports("bill was never called");
}

#[test]
fn a_block_that_has_just_acted_does_not_act_again() {
    let played = play("go", &["bill('b1')", "# Once more.\nbill('b1')"]);
    assert_eq!(played.reports("They were not done a second time.").times("bill"), 1);
    assert_eq!(play("go", &["bill('b1')"; 4]).times("bill"), 1);
    assert_eq!(play("go", &["bill('b1')", "get_boat('b1')", "bill('b1')"]).times("bill"), 2);
    let next = "bill(todo.pop())";
    assert_eq!(answer_of(&["todo = ['b1', 'b2']", next, next, "final_answer(todo)"]), json!(["b1"]));
}

#[test]
fn an_acting_block_that_a_limit_stopped_goes_on() {
    let model = Mock::script([block("final_answer([bill(f'b{n}') for n in range(1, 5)])")]);
    let app = port(&model, "limits.tool_calls = 3");
    app.ask("go").exits(1);
    app.configure("");
    assert_eq!(app.terret(&["resume", "--json"]).exits(0).last()["answer"], json!(vec!["billed"; 4]));
}

#[test]
fn what_a_block_printed_from_a_misspelt_value_is_not_shown() {
    let played = play("go", &["print('Count', sum(b['state'] == 'AWAY' for b in search_boats('')['found']))"]);
    assert!(!played.reports("The data has 'away'.").report.contains("Count"), "{}", played.report);
}

#[test]
fn a_link_to_another_row_and_a_run_of_numbers_are_pointed_out() {
    play("How deep is N-1?", &["mark = get_buoy('N-1')\nprint(mark)"])
        .reports("while mark['seaward']:\n    mark = get_buoy(mark['seaward'])")
        .reports("For 'N-1', the sum of 'depths' is 12.5.");
}

#[test]
fn a_block_that_only_talks_or_uses_a_name_that_it_never_set_is_told_so() {
    play("go", &["print('The boat has been billed.')"]).reports("only your own words");
    play("go", &["print(largest['state'])"]).reports("No block has set `largest`.");
}

#[test]
fn an_order_is_not_answered_by_reading_alone() {
    let replies = || [block("print(get_boat('b1'))"), say("It is Tern."), block("bill('b1')"), say("Billed.")];
    assert_eq!(port(&Mock::script(replies()), "").ask("Bill b1.").exits(0).last()["answer"], "Billed.");
    assert_eq!(port(&Mock::script(replies()), "").ask("Name b1.").exits(0).last()["answer"], "It is Tern.");
}

#[test]
fn after_five_failed_blocks_the_model_is_asked_for_its_answer() {
    let failing = ["1 / 0", "2 / 0", "3 / 0", "4 / 0", "5 / 0"];
    assert!(!play("go", &failing[..4]).report.contains("Write no more blocks."));
    play("go", &failing).reports("Write no more blocks.");
}
