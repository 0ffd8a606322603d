package chaos

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/weft-efa/weft/test/harness"
)

// These tests each force one interleaving that a seed meets only by luck.

func TestRefusalAfterALostReplyIsNotAnAnswer(t *testing.T) {
	const refuse = `{action: CreateFleet, error: UnauthorizedOperation}`
	for name, fault := range map[string]string{"the connection breaks": "dropReply", "the controller is killed": "holdReply"} {
		t.Run(name, func(t *testing.T) {
			env := sandboxes[0].New(t, h.Options{
				Scenario:      `{readLagSeconds: 600, faults: [{action: CreateFleet, ` + fault + `: true, times: 1}, ` + refuse + `]}`,
				ControllerEnv: []string{"RETRY_AFTER=200ms", "SWEEP_EVERY=200ms"},
			})
			env.Create(h.Gang("train", 2, h.WholeNode))
			env.WaitForInstances(2)
			if fault == "holdReply" {
				env.RestartController()
			}
			env.WaitForEvent(&env.WaitForPods(2, corev1.PodPending)[0], "an earlier call may have launched", "UnauthorizedOperation")

			env.SetScenario(`faults: [` + refuse + `]`)
			env.WaitForPods(2, corev1.PodRunning)
			env.BuysNoMore(2)
		})
	}
}

func TestGangGetsNoOtherNodesUntilItsRollbackIsStored(t *testing.T) {
	env := sandboxes[0].New(t, h.Options{})
	small := h.Gang("train", 2, h.WholeNode)
	env.Create(small)
	zone := env.ZonesOf(env.WaitForPods(2, corev1.PodRunning))[0]
	env.Delete(small)
	env.Eventually(func() error { return h.Is("pods", len(env.Pods()), 0) })

	objects := env.CreateYAML(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-rollback}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [weft.sh], apiVersions: ["*"], operations: [UPDATE], resources: [efanodeclaims/status]}]
  validations: [{expression: "object.status.conditions.all(c, c.reason != 'Rollback')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-rollback}
spec: {policyName: no-rollback, validationActions: [Deny]}`)
	env.Eventually(func() error {
		claim := &env.Claims()[0]
		claim.Status.Conditions[0].Reason = "Rollback"
		return h.Is("the policy applies", apierrors.IsInvalid(env.Client.Status().Update(env.Context(), claim, client.DryRunAll)), true)
	})

	t.Log("the job comes back larger than its zone can hold")
	env.SetScenario(`capacity: [{instanceType: ` + h.P5 + `, zone: ` + zone + `, count: 2}]`)
	env.Create(h.Gang("train", 3, h.WholeNode))
	env.Eventually(func() error { return h.Is("EC2 has refused", len(env.Calls(createFleet)) > 1, true) })
	env.Consistently(2*h.Quiet, func() error { return h.Is("instances", env.Bought(), 2) })

	env.Delete(objects...)
	pods := env.WaitForPods(3, corev1.PodRunning)
	env.WaitForInstances(3)
	env.Must(errors.Join(h.Is("zones", len(env.ZonesOf(pods)), 1), h.Is("instances", env.Bought(), 5)))
}
