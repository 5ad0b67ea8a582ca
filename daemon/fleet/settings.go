package fleet

import (
	"crypto/rand"

	"opera/daemon/api"
	"opera/internal/diag"
)

// minHookSecret keeps a secret that anyone may try from being guessed.
const minHookSecret = 8

// Configure sets a deployment's settings. One that is not there yet is created
// without a source, so that they hold for its first deploy.
func (f *Fleet) Configure(name string, settings api.Settings) error {
	if err := api.CheckName(name); err != nil {
		return err
	}
	if err := f.create(name); err != nil {
		return err
	}
	return f.change(name, func(r *record) { r.Settings = settings })
}

// SetHook turns a deployment's push hook on, and ends any earlier secret.
func (f *Fleet) SetHook(name string, request api.HookRequest) (hook api.Hook, err error) {
	r, err := f.record(name)
	switch {
	case err != nil:
		return hook, err
	case r.Origin.Shown.Git == "":
		return hook, diag.Errorf(diag.Refused, "%s does not follow a git repository, so a push means nothing to it", name).With(diag.NameSource)
	case request.Secret == "":
		request.Secret = rand.Text()
	case len(request.Secret) < minHookSecret:
		return hook, diag.Errorf(diag.Invalid, "the secret is shorter than %d characters; give a longer one, or none to have one made", minHookSecret)
	}
	sealed, err := f.file.Seal(request.Secret)
	if err != nil {
		return hook, err
	}
	return api.Hook{Path: api.Prefix + "/deployments/" + name + "/hook", Secret: request.Secret}, f.change(name, func(r *record) { r.SealedHook = sealed })
}

// RemoveHook turns a deployment's push hook off.
func (f *Fleet) RemoveHook(name string) error {
	if r, err := f.record(name); err == nil && r.SealedHook == nil {
		return diag.Errorf(diag.NotFound, "%s has no push hook", name)
	}
	return f.change(name, func(r *record) { r.SealedHook = nil })
}

// Hook returns the secret of a deployment's push hook, which is empty if there is none, and the source that it follows.
func (f *Fleet) Hook(name string) (secret string, followed api.Source, err error) {
	r, err := f.record(name)
	if err == nil && r.SealedHook != nil {
		err = f.file.Unseal("the push hook of "+name, r.SealedHook, &secret)
	}
	if diag.KindOf(err) == diag.NotFound {
		err = nil
	}
	return secret, r.Origin.Shown, err
}
