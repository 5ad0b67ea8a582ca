package workflow

import "opera/internal/diag"

// RetryWith returns the remedy of finishing a run with a request. A change has
// by then recorded its source and inputs, so the retry does without them.
func RetryWith(request Request) diag.Remedy {
	retry := CopyOf(request)
	if desired := Part[Desired](retry); desired != nil {
		*desired = Desired{}
	}
	if how := Part[Execution](retry); how != nil {
		how.Relocate = false // It has moved, and must not move again.
	}
	switch retry := retry.(type) {
	case *DeployRequest:
		retry.CleanState, retry.Force = false, false // It would forget what this run made.
	case *UndeployRequest:
		retry.Source = Source{}
	}
	return proposal(diag.Retry, retry)
}

// UpdateWith returns the remedy of applying changes with a request, such as an UpdateRequest.
func UpdateWith(request Request) diag.Remedy { return proposal(diag.Update, CopyOf(request)) }

// proposal takes out of a request what may be secret, or held only for one plan.
func proposal(kind diag.RemedyKind, request Request) diag.Remedy {
	remedy := diag.Remedy{Kind: kind, Resend: PartOrZero[Source](request).Path != ""}
	if inputs := Part[Inputs](request); inputs != nil {
		remedy.Resend = remedy.Resend || inputs.File != nil || len(inputs.Values)+len(inputs.Reset) > 0
		*inputs = Inputs{}
	}
	if notify, ok := request.(*NotifyRequest); ok {
		remedy.Resend, notify.Notification = notify.Notification != nil, nil
	}
	if consent := Part[Consent](request); consent != nil {
		consent.Approved = ""
	}
	*Part[Caller](request) = Caller{}
	remedy.Request = EncodeRequest(request)
	return remedy
}
