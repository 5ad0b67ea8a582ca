// What the page reads of the API. The Go types of the same names say what each field means.
declare namespace Api {
  type Role = "viewer" | "planner" | "operator" | "admin";
  type Token = { name: string; role: Role; deployments?: string[]; expires?: string };
  type Source = { upload?: string; name?: string; url?: string; git?: string; ref?: string; path?: string };
  type Attempt = { time: string; source?: string; error?: string };
  type Rollout = { state: "under way" | "halted" | "waiting at its canary"; templates: string[] };
  type Deployment = {
    name: string;
    status: string;
    running?: string;
    unfinished?: string;
    rollout?: Rollout;
    source?: Source;
    last_run?: Report;
    last_attempted?: Attempt;
    last_applied?: Attempt;
    rolled_back?: Attempt;
    require_approval: boolean;
    approvals?: string[];
    reads?: { input: string; deployment: string; output: string; pending?: boolean }[];
    pending_change?: boolean;
    error?: string;
  };

  type Excerpt = {
    note?: string;
    file?: string;
    line?: number;
    column?: number;
    length?: number;
    source?: string;
    skipped?: number;
  };
  type Problem = Excerpt & { severity: string; summary: string; remedy?: string; related?: Excerpt[] };
  type Remedy = { kind: string; text?: string; nodes?: string[]; revision?: number; request?: RunRequest; resend?: boolean };
  type Error = { kind: string; message: string; remedies?: Remedy[]; problems?: Problem[]; plan?: Plan; report?: Report };

  type Input = {
    name: string;
    description?: string;
    type?: string;
    kind?: string;
    required?: boolean;
    secret?: boolean;
    given?: boolean;
    choices?: unknown[];
    references?: string[];
    value: unknown;
    fields?: string[];
    default?: unknown;
  };
  type Inputs = { values?: Record<string, string>; file?: string; file_name?: string; reset?: string[] };
  type Output = { name: string; description: string; value: unknown; error?: string };
  type Requirement = { name: string; target: string; hosts?: boolean };
  type Value = { name: string; wanted: unknown; got: unknown };
  type PlannedOperation = { operation: string; host: string };
  type LeftOver = { name: string; node: string; reasons?: string[]; operations?: PlannedOperation[] };
  type Node = {
    id: string;
    name: string;
    template: string;
    type: string;
    state?: string;
    trouble?: string;
    kept?: string[];
    protected?: boolean;
    host: string;
    metadata?: Record<string, string>;
    requirements?: Requirement[];
    values?: Value[];
    deploy?: PlannedOperation[];
  };
  type Service = {
    source?: string;
    attempted_revision: number;
    applied_revision: number;
    underway?: Revision;
    nodes: Node[];
    inputs?: Input[];
    workflows?: string[];
    left_over?: LeftOver[];
    warnings?: Problem[];
  };

  type Scalable = { template: string; min: number; max: number };
  type Workflow = { name: string; inputs?: Input[] };
  type Actions = { scalable?: Scalable[]; workflows?: Workflow[]; triggers?: string[]; operations?: Record<string, string[]> };

  type Box = {
    id: string;
    name: string;
    type: string;
    title: string;
    subtitle: string;
    x: number;
    y: number;
    width: number;
    height: number;
  };
  type Edge = { from: string; to: string; hosts?: boolean; path: string; label?: string; label_x?: number; label_y?: number };
  type Layout = { width: number; height: number; boxes: Box[]; edges: Edge[] };
  type DrawnService = { service: Service; layout: Layout };

  type Action = "create" | "finish" | "change" | "replace" | "delete" | "record" | "restart" | "undecided";
  type Change = {
    node: string;
    name: string;
    action: Action;
    after?: string[];
    batch?: number;
    operations?: PlannedOperation[];
    reasons?: string[];
    loses?: string[];
    plan?: string;
  };
  type TaskDiff = { task: string; where?: string; host?: string; path?: string; diff?: string; withheld?: string };
  type OperationDiff = {
    name: string;
    operation: string;
    host?: string;
    changes?: TaskDiff[];
    not_run?: string;
    incomplete?: string[];
  };
  type Plan = {
    id: string;
    changes: Change[];
    unchanged: number;
    left_over?: LeftOver[];
    rollout?: string[];
    notes?: string[];
    diff?: OperationDiff[];
    warnings?: Problem[];
  };

  type Choice = "rerun" | "keep" | "replace";
  type NodeChoices = { [choice in Choice | "target"]?: string[] };
  type RunOptions = { rollback?: boolean; keep_going?: boolean; workers?: number; retries?: number };
  type RunRequest = RunOptions &
    NodeChoices & {
      remove?: string[];
      command: string;
      source?: Source;
      inputs?: Inputs;
      inputs_of?: string;
      resume?: boolean;
      mode?: string;
      revision?: number;
      node?: string;
      count?: number;
      attributes?: Record<string, string>;
      workflow?: string;
      operation?: string;
      trigger?: string;
      notification?: string;
      health?: boolean;
      allow_delete?: boolean | string[];
      approved?: string;
    };
  type Run = {
    id: string;
    command: string;
    by: string;
    status: string;
    queued: string;
    number?: number;
    schedule?: string;
    summary?: string;
    report?: Report;
    cause?: string;
    approval?: string;
    stopping?: boolean;
    outside?: boolean;
    error?: Error;
  };
  type Failure = {
    node: string;
    name: string;
    operation: string;
    host?: string;
    seconds: number;
    cause: string;
    task?: string;
    where?: string;
    message: string;
  };
  type OperationRun = {
    node: string;
    name: string;
    operation: string;
    host: string;
    started: string;
    seconds: number;
    outcome: string;
  };
  type Report = {
    run: number;
    command: string;
    by?: string;
    revision: number;
    started: string;
    ended?: string;
    outcome: string;
    summary: string;
    operations?: OperationRun[];
    failures?: Failure[];
    not_started?: string[];
    untouched?: string[];
    waiting?: string[];
    drift?: NodeDrift[];
    health?: boolean;
    outputs?: Output[];
  };
  type NodeDrift = { node: string; name: string; verdict: "unchanged" | "drifted" | "cannot tell"; reasons?: string[] };
  type Revision = { number: number; time: string; source: string; applied?: boolean };
  type History = { runs: (Report & { id: string })[]; revisions: Revision[] };
  type Event = Omit<OperationRun, "started" | "outcome"> & {
    time: string;
    kind: string;
    state?: string;
    waiting?: string[];
    text?: string;
    problems?: Problem[];
    failure?: Failure;
    plan?: Plan;
  };
  type Log = { run: number; operation: string; text: string };

  type Approval = {
    id: string;
    status: "waiting" | "approved" | "rejected" | "outdated";
    command: string;
    request: RunRequest;
    inputs?: string[];
    source?: string;
    plan?: Plan;
    by: string;
    asker?: string;
    asked: string;
    decided_by?: string;
    decided?: string;
    run?: string;
  };
  type AuditEntry = { time: string; by: string; action: string; deployment?: string; what: string; run?: string };

  type ScheduleRequest = RunOptions &
    NodeChoices & {
      window?: string;
      inputs?: Inputs;
      cron?: string;
      every?: string;
      tz?: string;
      mode?: string;
      allow_delete?: boolean | string[];
      workflow?: string;
      webhook?: string;
    };
  type Schedule = ScheduleRequest & {
    id: string;
    input_names?: string[];
    by: string;
    until?: string;
    paused: boolean;
    next?: string[];
    last?: Run;
  };
}
