//! Caps the sum of one argument over an agent's calls.
//!
//! An amount is reserved before its call runs, so calls side by side cannot pass the cap together.
//! It is given back only when the call surely spent nothing.

use std::collections::BTreeMap;

use terret_sdk::{Failure, Subject, Value, Verdict, context, data, policy, state};

/// Amounts are kept in millionths, so that 0.1 + 0.2 is 0.3.
const UNIT: f64 = 1e6;

/// After these, nobody knows how far the tool got.
const UNCERTAIN: [&str; 9] = [
    "bad_output",
    "cancelled",
    "crashed",
    "interrupted",
    "out_of_memory",
    "timeout",
    "too_large",
    "unavailable",
    "withheld",
];

#[data]
#[derive(Default)]
struct Ledger {
    spent: u64,
    /// By the id of the call.
    reserved: BTreeMap<String, u64>,
}

#[policy(tool_call, tool_result)]
fn spending_cap(subject: Subject) -> Result<Verdict, Failure> {
    let call = context();
    let limit = amount(&call.config["limit"])
        .ok_or(Failure::new("bad_config", "`limit` must be a number that is not negative."))?;
    let field = call.config["field"].as_str().unwrap_or("amount");
    let mut ledger: Ledger = state::get(&call.policy)?.unwrap_or_default();
    // A call is seen again if another policy changes it.
    let held = ledger.reserved.remove(&call.id);
    match subject {
        Subject::ToolCall { arguments, .. } if !arguments[field].is_null() => {
            let Some(wanted) = amount(&arguments[field]) else {
                return Ok(Verdict::Deny(format!("`{field}` must be a number that is not negative.")));
            };
            let left = limit.saturating_sub(ledger.spent + ledger.reserved.values().sum::<u64>());
            if wanted > left {
                let [wanted, left, limit] = [wanted, left, limit].map(|millionths| millionths as f64 / UNIT);
                return Ok(Verdict::Deny(format!("{wanted} is over the spending cap: {left} of {limit} is left.")));
            }
            ledger.reserved.insert(call.id, wanted);
        }
        Subject::ToolResult { result, ran: true, succeeded, .. }
            if succeeded || UNCERTAIN.iter().any(|code| result["code"] == *code) =>
        {
            let Some(held) = held else { return Ok(Verdict::Allow) };
            ledger.spent += held;
        }
        _ if held.is_none() => return Ok(Verdict::Allow),
        _ => {}
    }
    state::set(&call.policy, &ledger)?;
    Ok(Verdict::Allow)
}

/// A tool may take its amount as text.
fn amount(value: &Value) -> Option<u64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number.is_finite() && number >= 0.0).then(|| (number * UNIT).round() as u64)
}

#[test]
fn a_call_that_may_have_paid_counts_and_one_that_failed_does_not() {
    use terret_sdk::json;

    terret_sdk::set_test_config(json!({"limit": 0.3}));
    let pay = |amount: Value, code: &str| {
        let tool = String::from("pay");
        let arguments = json!({"amount": amount});
        let verdict = spending_cap(Subject::ToolCall { tool: tool.clone(), arguments: arguments.clone() }).unwrap();
        let result = json!({"ok": false, "code": code});
        let succeeded = code == "replaced_by_a_policy";
        spending_cap(Subject::ToolResult { tool, arguments, result, ran: true, succeeded }).unwrap();
        verdict == Verdict::Allow
    };
    assert!(pay(json!(0.3), "card_declined") && pay(json!(0.1), "timeout") && pay(json!("0.1"), "interrupted"));
    assert!(pay(json!(0.1), "replaced_by_a_policy"));
    assert!(!pay(json!(0.01), "timeout") && !pay(json!(-5), "timeout") && !pay(json!("NaN"), "timeout"));
}
