package source

import (
	"context"
	"errors"

	"opera/internal/download"
)

func (s *Store) download(ctx context.Context, address string) (revision string, err error) {
	client := download.New(s.maxBytes)
	login, address := download.SplitLogin(address)
	for _, origin := range login.Origins {
		client.Authorize(origin, download.Basic(login.User, login.Password))
	}
	content, err := client.Open(ctx, address)
	if err == nil {
		defer content.Close()
		upload, addErr := s.Add(content)
		revision, err = upload.ID, addErr
	}
	if errors.Is(err, download.ErrTooLarge) {
		return "", s.tooLarge()
	}
	return revision, err
}
