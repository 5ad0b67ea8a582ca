package schedule

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/download"
	"opera/workflow"
)

// punctual is how late a running daemon may be for a turn that it has not missed.
const punctual = time.Minute

// An Author is whoever adds a schedule. Its turns may do what a run of theirs could.
type Author struct {
	Name      string
	Untrusted bool
	Scope     api.Scope
	// Until is when their token expires, if it does.
	Until time.Time
}

// An entry is a schedule as it is stored. Its Webhook shows only the host, and it has no Inputs.
type entry struct {
	api.Schedule
	Due           time.Time `json:"due,omitzero"`
	SealedWebhook []byte    `json:"sealed_webhook,omitempty"`
	SealedInputs  []byte    `json:"sealed_inputs,omitempty"`
	// Untrusted and Scope are those of its Author.
	Untrusted bool      `json:"untrusted,omitempty"`
	Scope     api.Scope `json:"scope,omitempty"`
}

func (b *Book) newEntry(deployment string, request api.ScheduleRequest, now time.Time) (e entry, err error) {
	next, err := parseTiming(request)
	if err := cmp.Or(err, checkAction(request)); err != nil {
		return e, err
	}
	if e.Due = next(now, now); e.Due.IsZero() {
		return e, diag.Errorf(diag.Invalid, "%q names a day that never comes; check its day and month", request.Cron)
	}
	if request.Workflow == "" {
		request.Mode = cmp.Or(request.Mode, workflow.ModeUpdate)
	}
	if e.InputNames = api.InputNames(request.Inputs); len(e.InputNames)+len(request.Inputs.Environment) > 0 {
		if e.SealedInputs, err = b.fileOf(deployment).Seal(request.Inputs); err != nil {
			return e, err
		}
	}
	request.Inputs = workflow.Inputs{}
	if request.Webhook != "" {
		e.SealedWebhook, err = b.fileOf(deployment).Seal(request.Webhook)
		address, _ := url.Parse(request.Webhook)
		request.Webhook = address.Scheme + "://" + address.Host + "/…"
	}
	e.Deployment, e.ScheduleRequest = deployment, request
	return e, err
}

func checkAction(request api.ScheduleRequest) error {
	window, err := api.ParseDuration(cmp.Or(request.Window, "1s"))
	switch {
	case err != nil || window < time.Second:
		return diag.Errorf(diag.Invalid, "%q is not a window of at least 1s; write it like 30m or 2h", request.Window)
	case request.Workflow != "" && (request.Mode != "" || request.Rollback || len(slices.Concat(request.Target, request.Replace, request.Rerun, request.Keep)) > 0):
		return diag.Errorf(diag.Invalid, "a schedule that runs a workflow has no mode, rollback or choice of nodes; leave those out")
	case request.Webhook != "" && !download.IsWebURL(request.Webhook):
		return diag.Errorf(diag.Invalid, "the webhook is not valid; write it like https://host/path")
	}
	return request.Request().Check()
}

func (e *entry) giveTo(by Author) {
	e.By, e.Untrusted, e.Scope, e.Until = by.Name, by.Untrusted, by.Scope, by.Until
}

// isDue holds at once for one that has lapsed: its last turn is skipped, to tell of that.
func (e entry) isDue(now time.Time) bool {
	return !e.Paused && !e.Due.IsZero() && (!e.Due.After(now) || e.HasLapsed(now))
}

// deletes reports whether each turn takes nodes down, which must not happen at a time that nobody chose.
func (e entry) deletes() bool { return e.Mode == workflow.ModeRecreate || len(e.Replace) > 0 }

// window is zero where there is none.
func (e entry) window() time.Duration {
	window, _ := api.ParseDuration(e.Window) // It was checked when it was added.
	return window
}

// firstTurnFrom returns the first turn that is not before a time, among the one that is due and those after it.
func (e entry) firstTurnFrom(earliest time.Time) time.Time {
	if e.Due.Before(earliest) {
		e.advance(earliest)
	}
	return e.Due
}

// judge returns when the window of a turn that is due closes, or why it is too late for it. awake is when the daemon began.
func (e entry) judge(now, awake time.Time) (notAfter time.Time, missed error) {
	isAny := func(turn time.Time) bool { return !turn.IsZero() && !turn.After(now) }
	due := e.Due.Format(time.RFC3339)
	if e.deletes() && (!isAny(e.firstTurnFrom(awake)) || !isAny(e.firstTurnFrom(now.Add(-punctual)))) {
		return notAfter, diag.Errorf(api.NotTaken, "the turn of %s was missed, and one that deletes is never made up", due)
	}
	if e.window() == 0 {
		return notAfter, nil
	}
	turn := e.firstTurnFrom(now.Add(-e.window()))
	if !isAny(turn) {
		return notAfter, diag.Errorf(api.NotTaken, "the turn of %s was missed by more than its window of %s", due, e.Window)
	}
	for next := turn; isAny(next); next = e.firstTurnFrom(next.Add(time.Nanosecond)) {
		turn, e.Due = next, next
	}
	return turn.Add(e.window()), nil
}

// advance moves to the first turn after now, however many were missed.
func (e *entry) advance(now time.Time) {
	next, err := parseTiming(e.ScheduleRequest)
	if err != nil {
		e.Due = time.Time{}
		return
	}
	e.Due = next(e.Due, now)
}

func (e entry) show(now time.Time) api.Schedule {
	const shownTurns = 3
	e.Paused = e.Paused || e.HasLapsed(now)
	for !e.Paused && !e.Due.IsZero() && len(e.Next) < shownTurns {
		e.Next = append(e.Next, e.Due)
		if e.Due.After(now) {
			now = e.Due
		}
		e.advance(now)
	}
	return e.Schedule
}

// asksTheSame compares two entries as they are shown.
func (e entry) asksTheSame(other entry) bool {
	shown := func(e entry) string {
		text, _ := json.Marshal([]any{e.ScheduleRequest, strings.Join(e.InputNames, "\n")}) // These are plain data.
		return string(text)
	}
	return shown(e) == shown(other)
}
