package state

import "opera/internal/diag"

// Unwrap gives the error its kind and its remedies.
func (e *LockedError) Unwrap() error {
	return diag.Errorf(diag.Locked, "%s", e.Error()).With(diag.Wait, diag.SeeStatus)
}
