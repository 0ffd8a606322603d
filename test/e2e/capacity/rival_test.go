package capacity

import (
	"testing"

	h "github.com/weft-efa/weft/test/harness"
)

func TestAKarpenterNodePoolThatCouldCompeteIsReported(t *testing.T) {
	env := suite.New(t, h.Options{})
	installCRDs(env)
	env.CreateYAML(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec: {limits: {cpu: 1000}}
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: fenced}
spec: {limits: {vpc.amazonaws.com/efa: 0}}`)
	pool := defaultPool()
	env.Must(env.Get(pool))
	env.WaitForEvent(pool, "CompetingNodePool", "NodePool general", "vpc.amazonaws.com/efa")
	env.Eventually(func() error { return h.Is("competing", env.Metric("weft_competing_node_pools"), 1) })

	env.Kubectl("patch", "nodepools.karpenter.sh", "general", "--type=merge", `--patch={"spec":{"limits":{"vpc.amazonaws.com/efa":"0"}}}`)
	env.Eventually(func() error { return h.Is("competing", env.Metric("weft_competing_node_pools"), 0) })
}
