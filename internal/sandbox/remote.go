package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Remote is a sandbox that another process runs.
type Remote struct {
	// Controller says how the chart runs a controller.
	Controller ControllerSpec

	dir      Dir
	adminURL string
}

// Connect finds the sandbox that runs in a directory.
func Connect(dir string) (*Remote, error) {
	m, err := Dir(dir).readManifest()
	if err != nil {
		return nil, err
	}
	return &Remote{Controller: m.Controller, dir: Dir(dir), adminURL: m.AdminURL}, nil
}

// Instances returns every instance ever launched, oldest first.
func (r *Remote) Instances(ctx context.Context) ([]Instance, error) {
	reply, err := r.call(ctx, http.MethodGet, "/instances", nil)
	if err != nil {
		return nil, err
	}
	var instances []Instance
	err = json.Unmarshal(reply, &instances)
	return instances, err
}

// Inject makes an event happen to an instance.
func (r *Remote) Inject(ctx context.Context, injection Injection) error {
	body, err := json.Marshal(injection)
	if err == nil {
		_, err = r.call(ctx, http.MethodPost, "/inject", body)
	}
	return err
}

// SetScenario replaces the scenario with one in YAML or JSON.
func (r *Remote) SetScenario(ctx context.Context, text []byte) error {
	_, err := r.call(ctx, http.MethodPost, "/scenario", text)
	return err
}

func (r *Remote) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.adminURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the sandbox in %s does not answer: %w", r.dir, err)
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = errors.New(string(bytes.TrimSpace(reply)))
	}
	return reply, err
}
