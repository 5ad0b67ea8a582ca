package schedule

import (
	"cmp"
	"net/url"
	"time"

	"opera/daemon/api"
	"opera/internal/diag"
	"opera/internal/download"
	"opera/workflow"
)

// An entry is a schedule as it is stored. Its Webhook shows only the host.
type entry struct {
	api.Schedule
	Due           time.Time `json:"due,omitzero"`
	SealedWebhook []byte    `json:"sealed_webhook,omitempty"`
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
	if len(request.Rerun) == 0 {
		request.Rerun = nil // as it is read back
	}
	if request.AllowDelete.IsZero() {
		request.AllowDelete = workflow.AllowDelete{}
	}
	if request.Webhook != "" {
		e.SealedWebhook, err = b.fileOf(deployment).Seal(request.Webhook)
		address, _ := url.Parse(request.Webhook)
		request.Webhook = address.Scheme + "://" + address.Host + "/…"
	}
	e.Deployment, e.ScheduleRequest = deployment, request
	return e, err
}

func checkAction(request api.ScheduleRequest) error {
	switch {
	case request.Workflow != "" && (request.Mode != "" || len(request.Rerun) > 0):
		return diag.Errorf(diag.Invalid, "a schedule that runs a workflow has no mode, and reruns no nodes; leave those out")
	case request.Webhook != "" && !download.IsWebURL(request.Webhook):
		return diag.Errorf(diag.Invalid, "the webhook is not valid; write it like https://host/path")
	}
	return request.Request().Check()
}

func (e entry) isDue(now time.Time) bool { return !e.Paused && !e.Due.IsZero() && !e.Due.After(now) }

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
	for !e.Paused && !e.Due.IsZero() && len(e.Next) < shownTurns {
		e.Next = append(e.Next, e.Due)
		if e.Due.After(now) {
			now = e.Due
		}
		e.advance(now)
	}
	return e.Schedule
}
