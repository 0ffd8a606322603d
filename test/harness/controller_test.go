package harness_test

import (
	"fmt"
	"testing"

	"github.com/weft-efa/weft/test/harness"
)

func TestControllersLeadInTurn(t *testing.T) {
	env := suite.New(t, harness.Options{})
	leads := func() error {
		if status := env.Metric("leader_election_master_status", "name=weft"); status != 1 {
			return fmt.Errorf("the leader metric is %v", status)
		}
		return nil
	}
	env.Eventually(leads)

	env.RestartController()
	env.Eventually(leads)

	first := env.Controller()
	env.StartController()
	first.Stop()
	env.Eventually(leads)
}
