package main

import (
	"context"
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func TestChildrenDieWithAKilledSandbox(t *testing.T) {
	dir := t.TempDir()
	up := start(t, "up", "--dir", dir, "--no-controller")
	await(t, up, func() error {
		if children(t, dir) < 2 {
			return errors.New("the API server has not started")
		}
		return nil
	})
	up.Kill()
	none := func(context.Context) (bool, error) { return children(t, dir) == 0, nil }
	if err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, none); err != nil {
		t.Errorf("%d processes are left", children(t, dir))
	}
}
