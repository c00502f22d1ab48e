//! What a workflow's sandbox allows, and what it does at each limit.

use std::time::Duration;

use subthread::{ScriptLimits, define_workflow_tool};

use super::*;

async fn evaluate_within(limits: ScriptLimits, code: &str) -> ToolPart {
    let tool = define_workflow_tool("test").script_limits(limits).agent("echo", entry(&echo("echo")));
    let state = finish(App::new().agent(lead(&once(Reply::call("subagent", json!({ "code": code }))), tool))).await;
    assert_eq!(run_error(&state), None);
    calls(&state)[0].clone()
}

/// With time to spare, so that a slow machine meets no other limit than the one under test.
async fn evaluate(code: &str) -> ToolPart {
    evaluate_within(ScriptLimits { time: Duration::from_secs(25), memory: 8 << 20, ..Default::default() }, code).await
}

#[tokio::test]
async fn a_script_returns_json_even_from_a_fence() {
    for (code, value) in [
        ("return { n: [3, 1].sort().join(), m: 'a1'.match(/\\d/)[0] } // end", json!({ "n": "1,3", "m": "1" })),
        ("```js\nreturn new Set('aa\0🦀').size\n```", json!(3)),
        ("return (await echo('🦀'.slice(0, 1))).text + '🦀'.slice(0, 1)", json!("echo: \u{fffd}\u{fffd}")),
        ("const echo = 1", Value::Null),
    ] {
        assert_eq!(output(&evaluate(code).await), &value);
    }
}

#[tokio::test]
async fn nothing_of_the_host_exists_and_no_clock_or_randomness() {
    let names = "Date performance setTimeout fetch require process console eval Function std os WeakRef Atomics SharedArrayBuffer";
    let code = format!("return '{names}'.split(' ').filter((name) => name in globalThis)");
    assert_eq!(output(&evaluate(&code).await), &json!([]));
    assert!(failure(&evaluate("return Math.random()").await).1.contains("no randomness"));
    assert!(failure(&evaluate("return await import('std')").await).1.contains("could not load module"));
}

#[tokio::test]
async fn a_mistake_is_named_with_its_line() {
    for (code, words) in [
        ("const a = 1;\nreturn b;", "ReferenceError: b is not defined (line 2)"),
        ("\n\nconst = 1", "(line 3)"),
        ("throw { why: 1 }", "it threw {\"why\":1}"),
        ("const a = {}; a.a = a; return a", "circular"),
        ("let a = []; for (let i = 0; i < 200; i++) a = [a]; return a", "cannot be read"),
        ("await new Promise(() => {})", "nothing will settle"),
        ("async function main() { await echo('Go') }\nmain()", "Await them"),
        ("await echo({ prompt: 'Go' })", "missing field `task`"),
        ("await echo({ task: 'Go', runInBackground: true })", "no runInBackground"),
    ] {
        let call = evaluate(code).await;
        assert!(failure(&call).0 == ErrorCode::ToolError && failure(&call).1.contains(words), "{call:?}");
    }
}

#[tokio::test]
async fn a_script_that_never_ends_is_stopped_whatever_it_catches() {
    let limits = ScriptLimits { time: Duration::from_millis(100), ..Default::default() };
    for code in [
        "for (;;) try { for (;;); } catch {}",
        "for (;;) await null",
        "/(a+)+$/.test('a'.repeat(60) + '!')",
        "return { toJSON() { for (;;); } }",
    ] {
        let limit = (ErrorCode::LimitReached, "The script passed its limit of 100ms of script time.");
        assert_eq!(failure(&evaluate_within(limits, code).await), limit);
    }
}

#[tokio::test]
async fn memory_stack_and_output_are_bounded() {
    for (code, words) in [
        ("const all = []; for (;;) all.push('x'.repeat(1e5) + all.length)", "memory"),
        ("globalThis.all = {}; for (;;) all = { all }", "memory"),
        ("const all = new Map(); for (;;) all.set(all.size, Promise.resolve([]))", "memory"),
        ("for (;;) echo('Go')", "memory"),
        ("const f = async () => { await 0; f(); f() }; f(); await new Promise(() => {})", "memory"),
        ("const all = []; for (;;) try { all.push((async () => all)()) } catch {}", "memory"),
        ("try { JSON.parse(`[${'{},'.repeat(1e6)}0]`) } catch {}", "memory"),
        (&" ".repeat(300_000), "256 KiB"),
        ("const f = async () => await f(); await f()", "call stack"),
        ("const f = () => f() + 1; f()", "call stack"),
        ("JSON.parse('['.repeat(1e6))", "call stack"),
        ("return 'x'.repeat(64000)", "64000 characters"),
    ] {
        let call = evaluate(code).await;
        assert!(failure(&call).0 == ErrorCode::LimitReached && failure(&call).1.contains(words), "{call:?}");
    }
    assert!(failure(&evaluate("Array(2 ** 32 - 1).join('')").await).1.contains("too long"));
}

#[tokio::test]
async fn a_loop_of_refused_calls_ends() {
    let call = evaluate("for (;;) await echo('').catch(() => {})").await;
    assert_eq!(failure(&call), (ErrorCode::InvalidToolCall, "The task is empty."));
}
