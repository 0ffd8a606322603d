package nodeclaim

import (
	"context"
	"fmt"
	"time"

	"github.com/samber/lo"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/weft-efa/weft/internal/node/health"
	"github.com/weft-efa/weft/internal/node/model"
	"github.com/weft-efa/weft/internal/scheduling/disruption"
	"github.com/weft-efa/weft/internal/state"
	"github.com/weft-efa/weft/internal/util/condition"
	"github.com/weft-efa/weft/internal/util/kube"
	"github.com/weft-efa/weft/pkg/apis/v1beta1"
)

// reconcileActive registers a claim's node, opens or holds it, reports its health, and carries out a reboot.
func (c *Controller) reconcileActive(ctx context.Context, s *claimState) error {
	c.announceMaintenance(ctx, s)
	if resumed, err := c.resume(ctx, s); err != nil || resumed {
		return err
	}
	if gaveUp, err := c.verify(ctx, s); err != nil || gaveUp {
		return err
	}
	if s.Node == nil {
		return c.awaitNode(ctx, s)
	}
	registered, initialized := s.IsTrue(v1beta1.ConditionRegistered), s.IsTrue(v1beta1.ConditionInitialized)
	if !registered && health.AwaitsCloudController(s.Node) {
		return c.awaitCloudController(ctx, s)
	}
	if !registered {
		refusedBefore := s.wasRefused()
		if err := c.patchNode(ctx, s, func(node *corev1.Node) { register(node, s.Claim, s.tracker.Now()) }); err != nil {
			return err
		}
		if s.writeFailed() {
			return c.awaitRegistration(ctx, s, refusedBefore && s.refused)
		}
	}
	evidence, err := c.evidence(ctx, s)
	if err != nil {
		return err
	}
	if initialized {
		return c.reconcileInService(ctx, s, evidence)
	}
	ready, failed := c.table(s).CheckNew(evidence)
	err = c.patchStatus(ctx, s, func(status *v1beta1.EFANodeClaimStatus) {
		status.NodeName = s.Node.Name
		condition.Set(&status.Conditions, v1beta1.ConditionRegistered, condition.True("Registered", ""), s.tracker.Now())
		condition.Set(&status.Conditions, v1beta1.ConditionReady, ready, s.tracker.Now())
		if ready.IsTrue() {
			condition.Set(&status.Conditions, v1beta1.ConditionInitialized, condition.True("Initialized", ""), s.tracker.Now())
		}
	})
	if err != nil {
		return err
	}
	if ready.IsTrue() {
		c.reportReady(ctx, s)
	}
	if err := c.setGate(ctx, s); err != nil || ready.IsTrue() || s.HasKeepOut() {
		return err
	}
	if failed {
		return c.giveUp(ctx, s, ready.Message)
	}
	if timeout := s.pool.DevicesTimeout(); s.tracker.Due(condition.Since(s.Claim.Status.Conditions, v1beta1.ConditionRegistered).Add(timeout)) {
		return c.giveUp(ctx, s, fmt.Sprintf("%s after %s (spec.timeouts.devices)", ready.Message, timeout))
	}
	return nil
}

func (c *Controller) awaitNode(ctx context.Context, s *claimState) error {
	if s.IsTrue(v1beta1.ConditionRegistered) {
		return c.confirmNodeGone(ctx, s)
	}
	if timeout := model.JoinTimeout(s.pool, s.Claim.Spec.InstanceType); s.tracker.Due(state.LaunchedAt(s.Claim).Add(timeout)) {
		return c.giveUp(ctx, s, fmt.Sprintf("it did not join the cluster within %s (spec.timeouts.join); "+
			"check the node role's access entry, the routes to the API server and to EC2's API, ECR and S3, and the class's spec.userData", timeout))
	}
	return c.patchStatus(ctx, s, func(status *v1beta1.EFANodeClaimStatus) {
		condition.Set(&status.Conditions, v1beta1.ConditionReady,
			condition.False(health.ReasonBooting, "the instance has not joined yet"), s.tracker.Now())
	})
}

// awaitRegistration keeps the join timeout running for a node that Weft could not register. It takes more than one
// failure to give the node up, since the controller may have been away for all of that time.
func (c *Controller) awaitRegistration(ctx context.Context, s *claimState, keepsFailing bool) error {
	timeout := model.JoinTimeout(s.pool, s.Claim.Spec.InstanceType)
	if s.tracker.Due(s.Claim.CreationTimestamp.Add(timeout)) && keepsFailing && !s.HasKeepOut() {
		return c.giveUp(ctx, s, fmt.Sprintf("it could not be registered within %s (spec.timeouts.join): %s",
			timeout, condition.Get(s.Claim.Status.Conditions, v1beta1.ConditionWritesAccepted).Message))
	}
	return c.patchStatus(ctx, s, func(status *v1beta1.EFANodeClaimStatus) {
		status.NodeName = s.Node.Name
		condition.Set(&status.Conditions, v1beta1.ConditionReady,
			condition.False("Unregistered", "the node has joined, and Weft could not update it"), s.tracker.Now())
	})
}

// confirmNodeGone removes a claim whose node has vanished, unless it is only the cache that lacks it.
func (c *Controller) confirmNodeGone(ctx context.Context, s *claimState) error {
	err := c.APIReader.Get(ctx, client.ObjectKey{Name: s.Claim.Status.NodeName}, &corev1.Node{})
	if err == nil || client.IgnoreNotFound(err) != nil {
		return err
	}
	return c.remove(ctx, s, disruption.Removal{Reason: disruption.ReasonNodeDeleted, Message: "its node was deleted"})
}

// checkInstance asks EC2 about a node that has gone quiet, which is sooner than the next sweep.
func (c *Controller) checkInstance(ctx context.Context, s *claimState) error {
	instance, found, err := c.Instances.Find(ctx, s.Claim.Spec.InstanceID)
	if err != nil || !found || !instance.Down() {
		return err
	}
	return c.remove(ctx, s, disruption.InstanceGone(instance.State))
}

// giveUp removes a node that never became ready. Its launch is told first, so that the next plan can back off.
func (c *Controller) giveUp(ctx context.Context, s *claimState, message string) error {
	if c.awaitsRecord(ctx, s) {
		return nil
	}
	if err := c.noteFailure(ctx, s, message); err != nil {
		return err
	}
	return c.remove(ctx, s, disruption.Removal{Reason: disruption.ReasonNeverReady, Message: message})
}

// awaitsRecord reports whether a node has to stay until its workload's record has it. If its launch is lost, its claim is
// all that is left of it, and without that the workload would get one more set.
func (c *Controller) awaitsRecord(ctx context.Context, s *claimState) bool {
	const longestWait, retry = 30 * time.Second, 250 * time.Millisecond
	if s.tracker.Due(lo.Latest(s.Claim.CreationTimestamp.Time, c.leadingSince()).Add(longestWait)) || c.Records.Covers(ctx, s.Claim.Name) {
		return false
	}
	s.tracker.In(retry)
	return true
}

// noteFailure tells a launch of the first of its nodes that never became ready.
func (c *Controller) noteFailure(ctx context.Context, s *claimState, message string) error {
	launch := &v1beta1.EFALaunch{}
	err := c.Client.Get(ctx, client.ObjectKey{Name: s.Claim.Spec.Launch}, launch)
	if err == nil && launch.Status.NodeFailure == nil && !state.Restored(launch) {
		_, err = kube.PatchStatus(ctx, c.Client, launch, func(l *v1beta1.EFALaunch) {
			l.Status.NodeFailure = &v1beta1.NodeFailure{
				InstanceID: s.Claim.Spec.InstanceID, Message: message, Time: metav1.NewMicroTime(s.tracker.Now()),
			}
		})
	}
	return client.IgnoreNotFound(kube.IgnoreRefused(err))
}

// remove starts a removal. The write causes the next reconcile, which carries it out.
func (c *Controller) remove(ctx context.Context, s *claimState, removal disruption.Removal) error {
	return c.patchStatus(ctx, s, func(status *v1beta1.EFANodeClaimStatus) { removal.Record(status, s.tracker.Now()) })
}

func (c *Controller) reportReady(ctx context.Context, s *claimState) {
	log.FromContext(ctx).Info("node is ready", "node", s.Node.Name, "efas", s.Claim.Spec.EFAs)
	launch := &v1beta1.EFALaunch{}
	err := c.Client.Get(ctx, client.ObjectKey{Name: s.Claim.Spec.Launch}, launch, client.UnsafeDisableDeepCopy)
	if err == nil && launch.Spec.PendingSince != nil {
		c.Metrics.PendingToReady.Observe(c.Clock.Since(launch.Spec.PendingSince.Time).Seconds())
	}
}
