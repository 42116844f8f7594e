"""The API's types. Made by clients/generate from the server's OpenAPI document, so do not edit them."""

from typing import Any, Literal, TypeAlias, TypedDict

from typing_extensions import NotRequired


class AboutPlugin(TypedDict):
    name: str
    grants: dict[str, Any]


class AboutPolicy(TypedDict):
    name: str
    type: str
    tools: list[str]


class Described(TypedDict):
    name: str
    description: str


class AboutTool(TypedDict):
    """
    What a tool says about itself.
    """

    name: str
    description: str
    input_schema: Any
    output_schema: NotRequired[Any]
    annotations: dict[str, Any]
    source: str


Status: TypeAlias = Literal["running", "interrupted", "waiting", "answered", "blocked", "failed", "cancelled"]


class Approval(TypedDict):
    """
    Something that a person must approve or deny before a run goes on.
    """

    id: str
    stage: str
    message: str
    agent: NotRequired[str | None]
    call: NotRequired[str | None]
    tool: NotRequired[str | None]
    arguments: NotRequired[Any]
    approvers: NotRequired[list[list[str]]]
    expires_at: NotRequired[int | None]
    untrusted: NotRequired[list[str]]


class Question(TypedDict):
    """
    Something that an agent has asked its user.
    """

    id: str
    message: str
    choices: NotRequired[list[str]]
    agent: NotRequired[str | None]


class StoredFile(TypedDict):
    """
    A file that is stored with its thread, and can be downloaded.
    """

    name: str
    media_type: str
    bytes: int
    ref: str


class Passage(TypedDict):
    """
    A part of a document.
    """

    id: str
    collection: NotRequired[str | None]
    file: str
    page: NotRequired[int | None]
    heading: NotRequired[str | None]
    text: str


class Usage(TypedDict):
    """
    A run's receipt.
    """

    steps: int
    tool_calls: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None
    duration_ms: int


TriggerKind: TypeAlias = Literal["schedule", "webhook", "reminder"]


class Envelope1(TypedDict):
    ok: Literal[True]
    data: Any


class Envelope2(TypedDict):
    ok: Literal[False]
    code: str
    error: str


Envelope: TypeAlias = Envelope1 | Envelope2


class PlanStep(TypedDict):
    """
    One step of a plan.
    """

    text: str
    done: bool


class Ending(TypedDict):
    """
    How a run ended or paused.
    """

    run: str
    thread: str
    status: Status
    answer: Any
    error: NotRequired[str | None]
    approvals: list[Approval]
    questions: list[Question]
    files: list[StoredFile]
    citations: list[Passage]
    usage: Usage
    models: list[str]


class Running(TypedDict):
    """
    A run that goes on.
    """

    run: str
    thread: str
    status: Literal["running"]


class RequestPage(TypedDict):
    requests: list[Any]
    total: int


class DecidedApproval(TypedDict):
    """
    An approval, as listings show it. It tells nothing else of its thread.
    """

    run: str
    user: str
    id: str
    stage: str
    message: str
    agent: NotRequired[str | None]
    call: NotRequired[str | None]
    tool: NotRequired[str | None]
    arguments: NotRequired[Any]
    approvers: NotRequired[list[list[str]]]
    expires_at: NotRequired[int | None]
    untrusted: NotRequired[list[str]]
    asked_at: int | None
    approved: bool
    reason: str | None
    by: str | None
    at: int | None
    via: NotRequired[str | None]
    expired: NotRequired[bool]
    new_arguments: NotRequired[Any]


class ListedApproval(TypedDict):
    """
    An approval, as listings show it. It tells nothing else of its thread.
    """

    run: str
    user: str
    id: str
    stage: str
    message: str
    agent: NotRequired[str | None]
    call: NotRequired[str | None]
    tool: NotRequired[str | None]
    arguments: NotRequired[Any]
    approvers: NotRequired[list[list[str]]]
    expires_at: NotRequired[int | None]
    untrusted: NotRequired[list[str]]
    asked_at: int | None


class Decided(TypedDict):
    """
    All that an approver is told of another user's run.
    """

    run: str
    id: str
    approved: bool


class ListedThread(TypedDict):
    thread: str
    title: str
    status: Status
    run: str
    updated_at: int


Role: TypeAlias = Literal["user", "assistant"]


class Variable(TypedDict):
    """
    One of a thread's variables.
    """

    description: str
    value: Any
    ref: NotRequired[str | None]


class Fact(TypedDict):
    """
    Something that is remembered of a user.
    """

    id: str
    fact: str
    created_at: int
    untrusted: NotRequired[bool]


class Reminder(TypedDict):
    """
    A run that will start later, in the thread where it was asked for.
    """

    id: str
    user: str
    thread: str
    run: str
    at: int
    prompt: str
    untrusted: NotRequired[bool]


class Notification(TypedDict):
    """
    A notification that has not been delivered.
    """

    id: str
    target: str
    run: str
    queued_at: int
    attempts: int
    next_attempt_at: int | None
    error: str | None


class SignInWays(TypedDict):
    provider: bool
    token: bool


class SignInAttempt(TypedDict):
    """
    A sign-in that has begun.
    """

    url: str
    state: str
    verifier: str
    nonce: str


class SignedIn(TypedDict):
    token: str


class Health(TypedDict):
    status: str


class ErrorDetail(TypedDict):
    code: str
    message: str


Mode: TypeAlias = Literal["fast", "balanced", "accurate"]


class Attachment(TypedDict):
    """
    An image goes to the model, and a document becomes a variable that is named after the
    file.
    """

    name: str
    data: str
    media_type: NotRequired[str | None]


class Verdict(TypedDict):
    approve: bool
    reason: NotRequired[str | None]
    arguments: NotRequired[dict[str, Any] | None]
    wait: NotRequired[bool | None]


class Answer(TypedDict):
    answer: str
    wait: NotRequired[bool | None]


class Resumption(TypedDict):
    wait: NotRequired[bool | None]


class Renaming(TypedDict):
    title: str


class SignInStart(TypedDict):
    redirect_uri: str


class SignInReturn(TypedDict):
    """
    What the browser came back with, and the secrets of its attempt.
    """

    code: str
    redirect_uri: str
    verifier: str
    nonce: str


class RequestEvent(TypedDict):
    """
    The request, as its policies have left it.
    """

    type: Literal["request"]
    text: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class RunResumedEvent(TypedDict):
    """
    A run that had stopped goes on.
    """

    type: Literal["run_resumed"]
    run: str
    thread: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class TextDeltaEvent(TypedDict):
    """
    Live: more of the model's text.
    """

    type: Literal["text_delta"]
    text: str
    reasoning: NotRequired[bool]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class RetryEvent(TypedDict):
    """
    A request to the model failed and is sent again. Discard the deltas since the last event.
    """

    type: Literal["retry"]
    reason: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class TextEvent(TypedDict):
    """
    What the model said beside its calls.
    """

    type: Literal["text"]
    text: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class ToolCallEvent(TypedDict):
    """
    A call reached the gate.
    """

    type: Literal["tool_call"]
    id: str
    tool: str
    arguments: Any
    parent: NotRequired[str | None]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class ToolResultEvent(TypedDict):
    """
    A call ended.
    """

    type: Literal["tool_result"]
    id: str
    tool: str
    result: Envelope
    ref: NotRequired[str | None]
    variable: NotRequired[str | None]
    duration_ms: float
    output: NotRequired[str]
    files: NotRequired[list[StoredFile]]
    may_have_happened: NotRequired[bool]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class AttachmentEvent(TypedDict):
    """
    A file came with the request, or with an answer.
    """

    type: Literal["attachment"]
    name: str
    media_type: str
    bytes: int
    ref: NotRequired[str | None]
    variable: NotRequired[str | None]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class PlanEvent(TypedDict):
    """
    The plan, whole, each time that it changes.
    """

    type: Literal["plan"]
    steps: list[PlanStep]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class ReflectionEvent(TypedDict):
    """
    A second look at the planner's work.
    """

    type: Literal["reflection"]
    subject: str
    tools: NotRequired[list[str]]
    verdict: str
    text: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class VariableEvent(TypedDict):
    """
    A variable was set by a script or by the request.
    """

    type: Literal["variable"]
    name: str
    description: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class StateEvent(TypedDict):
    """
    A tool has changed these keys of its plugin's state.
    """

    type: Literal["state"]
    plugin: str
    keys: list[str]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class CompactedEvent(TypedDict):
    """
    Older history was replaced with a summary.
    """

    type: Literal["compacted"]
    messages: int
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class PolicyEvent(TypedDict):
    """
    A policy's decision.
    """

    type: Literal["policy"]
    policy: str
    policy_type: str
    stage: str
    decision: str
    trigger: str
    score: float | None
    reason: NotRequired[str | None]
    call: NotRequired[str | None]
    tool: NotRequired[str | None]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class ApprovalRequestedEvent(TypedDict):
    """
    A person must decide.
    """

    type: Literal["approval_requested"]
    id: str
    stage: str
    message: str
    agent: NotRequired[str | None]
    call: NotRequired[str | None]
    tool: NotRequired[str | None]
    arguments: NotRequired[Any]
    approvers: NotRequired[list[list[str]]]
    expires_at: NotRequired[int | None]
    untrusted: NotRequired[list[str]]
    seq: NotRequired[int | None]
    within: NotRequired[str | None]


class ApprovalDecidedEvent(TypedDict):
    """
    A person has, or its time has run out.
    """

    type: Literal["approval_decided"]
    id: str
    approved: bool
    reason: str | None
    by: str | None
    at: int | None
    via: NotRequired[str | None]
    expired: NotRequired[bool]
    new_arguments: NotRequired[Any]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class QuestionAskedEvent(TypedDict):
    """
    The agent has a question for its user.
    """

    type: Literal["question_asked"]
    id: str
    message: str
    choices: NotRequired[list[str]]
    agent: NotRequired[str | None]
    seq: NotRequired[int | None]
    within: NotRequired[str | None]


class QuestionAnsweredEvent(TypedDict):
    """
    The user has replied. Their words are in the call's result, once policies have passed
    them.
    """

    type: Literal["question_answered"]
    id: str
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class RunFinishedEvent(TypedDict):
    """
    The last event of a run, or of its part before a pause.
    """

    type: Literal["run_finished"]
    run: str
    thread: str
    status: Status
    answer: Any
    error: NotRequired[str | None]
    approvals: list[Approval]
    questions: list[Question]
    files: list[StoredFile]
    citations: list[Passage]
    usage: Usage
    models: list[str]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


class App(TypedDict):
    name: str
    description: str
    examples: list[str]
    mode: str
    plugins: list[AboutPlugin]
    policies: list[AboutPolicy]
    agents: list[Described]
    skills: list[Described]
    memory: bool
    reminders: bool
    problems: list[str]
    tools: list[AboutTool]
    user: str
    roles: list[str]
    runs_the_app: bool


class Outcome(TypedDict):
    """
    The `run_finished` event of a run that has ended or paused.
    """

    type: Literal["run_finished"]
    run: str
    thread: str
    status: Status
    answer: Any
    error: NotRequired[str | None]
    approvals: list[Approval]
    questions: list[Question]
    files: list[StoredFile]
    citations: list[Passage]
    usage: Usage
    models: list[str]
    seq: NotRequired[int | None]


class Trigger(TypedDict):
    """
    What started a run that no person asked for.
    """

    kind: TriggerKind
    name: str
    due: NotRequired[str | None]


class RunSummary(TypedDict):
    """
    A run, as listings show it.
    """

    run: str
    thread: str
    user: str
    status: Status
    direct: bool
    input: str
    started_at: int
    trigger: Trigger | None


Standing: TypeAlias = Outcome | Running


class Decisions(TypedDict):
    decisions: list[DecidedApproval]


class ApprovalPage(TypedDict):
    approvals: list[ListedApproval]
    next: str | None


AfterDecision: TypeAlias = Outcome | Decided


class ThreadPage(TypedDict):
    threads: list[ListedThread]
    next: str | None


class Message(TypedDict):
    role: Role
    content: Any
    run: str


class Memory(TypedDict):
    facts: list[Fact]


class Reminders(TypedDict):
    reminders: list[Reminder]


class ScheduleWithRun(TypedDict):
    """
    A schedule, as listings show it.
    """

    name: str
    when: str
    timezone: str
    prompt: str
    user: str
    next: list[str]
    last_run: RunSummary | None


class Outbox(TypedDict):
    notifications: list[Notification]


class ErrorBody(TypedDict):
    error: ErrorDetail


class NewRun(TypedDict):
    input: str
    thread: NotRequired[str | None]
    mode: NotRequired[Mode | None]
    variables: NotRequired[dict[str, Any]]
    attachments: NotRequired[list[Attachment]]
    metadata: NotRequired[dict[str, Any]]
    output_schema: NotRequired[Any]
    wait: NotRequired[bool | None]


class RunStartedEvent(TypedDict):
    """
    The first event of a run.
    """

    type: Literal["run_started"]
    run: str
    thread: str
    input: str
    user: str
    via: NotRequired[str | None]
    trigger: NotRequired[Trigger | None]
    seq: NotRequired[int | None]
    agent: NotRequired[str | None]
    within: NotRequired[str | None]


Event: TypeAlias = (
    RunStartedEvent
    | RequestEvent
    | RunResumedEvent
    | TextDeltaEvent
    | RetryEvent
    | TextEvent
    | ToolCallEvent
    | ToolResultEvent
    | AttachmentEvent
    | PlanEvent
    | ReflectionEvent
    | VariableEvent
    | StateEvent
    | CompactedEvent
    | PolicyEvent
    | ApprovalRequestedEvent
    | ApprovalDecidedEvent
    | QuestionAskedEvent
    | QuestionAnsweredEvent
    | RunFinishedEvent
)


class RunPage(TypedDict):
    runs: list[RunSummary]
    next: str | None


class Thread(TypedDict):
    thread: str
    title: str
    runs: list[RunSummary]
    messages: list[Message]
    variables: dict[str, Variable]
    state: dict[str, dict[str, Any]]


class Schedules(TypedDict):
    schedules: list[ScheduleWithRun]
