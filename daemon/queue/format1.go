package queue

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"go.uber.org/zap"

	"opera/daemon/api"
	"opera/daemon/records"
	"opera/internal/diag"
	"opera/internal/disk"
	"opera/state"
	"opera/workflow"
)

// Format 1 kept ended runs in the table of unended ones, with their results and events beside it.
const format1Results records.Table[[]byte] = "results"

// Format1Folders names what MigrateFormat1 changes in the data folder, beside the records.
var Format1Folders = []string{"events", "queue"}

// MigrateFormat1 moves the runs that had begun into their deployments' histories, and
// converts the orders. It can be repeated, and must come before Start.
func (q *Queue) MigrateFormat1(ctx context.Context) error {
	var runs []api.Run
	results := map[string][]byte{}
	err := q.file.View(func(tx *records.Tx) error {
		for _, run := range unended.All(tx, "") {
			runs = append(runs, run)
		}
		maps.Insert(results, format1Results.All(tx, ""))
		return nil
	})
	for _, run := range runs {
		switch {
		case err != nil:
			return err
		case run.Status == api.Queued:
			err = q.migrateOrder(run)
		default:
			err = q.migrateRun(ctx, run, results[key(run.Deployment, run.ID)])
		}
	}
	if err != nil {
		return err
	}
	err = q.file.Update(func(tx *records.Tx) error {
		unended.DeleteFunc(tx, "", func(run api.Run) bool { return run.Status.Ended() })
		format1Results.Clear(tx, "")
		// Their digests are of the old form of an order.
		return receipts.Edit(tx, func(r *receipt) error { r.Digest = nil; return nil })
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(q.file.Dir(), "events"))
}

func (q *Queue) migrateRun(ctx context.Context, run api.Run, sealedResult []byte) error {
	if sealedResult != nil {
		if err := q.file.Unseal("the result of a run", sealedResult, &run.Result); err != nil {
			return err
		}
	}
	if run.Error != nil && run.Error.Hint != "" {
		run.Error.Remedies = append(run.Error.Remedies, diag.Advise("%s", run.Error.Hint))
	}
	record := run.Record()
	if run.Status == api.Running {
		record.Outcome, record.Ended, record.Error = state.Interrupted, time.Now().UTC(), workflow.AsError(cutOff(run.Command))
	}
	d, err := q.states(run.Deployment)
	if err == nil {
		err = q.addFormat1Run(ctx, d, record, filepath.Join(q.file.Dir(), "events", run.Deployment, run.ID+".jsonl"))
	}
	if isDiskFull := errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT); err == nil || isDiskFull {
		return err
	}
	// One state that is out of reach must not keep the daemon from serving the others.
	q.logOf(run).Warn("an old run could not be moved into its history, and is only in the backup", zap.Error(err))
	return nil
}

func (q *Queue) addFormat1Run(ctx context.Context, d *workflow.Deployment, record workflow.RunRecord, eventsPath string) error {
	// What the run committed itself has the ID of a time between its start and end.
	from, to, replaces := state.RunID(record.Started), state.RunID(record.Ended), ""
	var added bool
	committed, _ := d.Runs(ctx, func(id string) bool { return id == record.ID || !record.Started.IsZero() && from <= id && id <= to })
	for _, own := range committed {
		added = added || own.ID == record.ID
		if replaces == "" && own.Number != 0 && own.By == record.By && (own.Number == record.Number || own.Ended.IsZero()) {
			replaces, record.Number, record.Report = own.ID, own.Number, cmp.Or(record.Report, own.Report)
		}
	}
	if added {
		return nil
	}
	events, err := os.Open(eventsPath)
	if errors.Is(err, fs.ErrNotExist) {
		return d.AddRun(record, replaces, nil)
	} else if err != nil {
		return err
	}
	defer events.Close()
	return d.AddRun(record, replaces, func(w io.Writer) error { return q.copyFormat1Events(w, bufio.NewReader(events)) })
}

// copyFormat1Events also reads an encrypted file. Its first line is a sealed key,
// the others are encrypted with that, and all are in base64.
func (q *Queue) copyFormat1Events(w io.Writer, lines *bufio.Reader) error {
	if first, _ := lines.Peek(1); string(first) == "{" {
		return disk.From(lines)(w)
	}
	var secret []byte
	sealed, whole := readBase64Line(lines)
	if !whole {
		return nil
	}
	if err := q.file.Unseal("the events of a run", sealed, &secret); err != nil || len(secret) != 32 {
		return err
	}
	// The events end at a line that is half written or damaged, as they did for a reader.
	for codec := disk.NewCodec([32]byte(secret)); ; {
		sealed, _ := readBase64Line(lines)
		event, intact := codec.Open(sealed, "")
		if !intact {
			return nil
		}
		if _, err := w.Write(append(event, '\n')); err != nil {
			return err
		}
	}
}

func readBase64Line(lines *bufio.Reader) (data []byte, whole bool) {
	line, readErr := lines.ReadString('\n')
	data, err := base64.StdEncoding.DecodeString(line)
	return data, readErr == nil && err == nil
}

func (q *Queue) migrateOrder(run api.Run) error {
	var flat map[string]json.RawMessage
	sealed, err := os.ReadFile(q.orderPath(run))
	if err != nil || q.file.Unseal("the queued request", sealed, &flat) != nil || flat["ask"] != nil {
		return nil // One that cannot be read fails when its turn comes.
	}
	return q.file.WriteSealed(q.orderPath(run), func(w io.Writer) error { return json.NewEncoder(w).Encode(orderFromFormat1(flat)) })
}

// orderFromFormat1 drops from a flat order what opera itself sent with every
// command. Any other field that the command does not take fails the run, since
// an undeploy with a target must not delete every node.
func orderFromFormat1(flat map[string]json.RawMessage) map[string]json.RawMessage {
	order := map[string]json.RawMessage{"untrusted": flat["untrusted"]}
	delete(flat, "untrusted")
	delete(flat, "save_plan")
	if string(flat["inputs"]) == "{}" {
		delete(flat, "inputs")
	}
	if flat["saved_plan"] != nil {
		delete(flat, "allow_delete")
	}
	switch string(flat["command"]) {
	case `"forget"`, `"drift"`:
		delete(flat, "allow_delete")
	case `"scale"`:
		if flat["count"] == nil {
			flat["count"] = json.RawMessage("0")
		}
	}
	order["ask"], _ = json.Marshal(flat) // It was decoded from JSON.
	return order
}
