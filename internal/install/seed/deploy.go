package seed

import (
	"context"
	"slices"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/object"
)

// Apply deploys every component, and only then waits, so that they start side by side.
func (v *Values) Apply(ctx context.Context, clusters ...*engine.Cluster) error {
	cluster := clusters[0]
	f, err := v.observe(ctx, cluster)
	if err != nil {
		return err
	}
	if err := v.notePitfalls(ctx, cluster, f); err != nil {
		return err
	}
	components := v.components(f)
	if err := cluster.Refuse(cluster.CheckCRDs(ctx, deployed(components)...)); err != nil {
		return err
	}
	for _, namespace := range v.namespaces() {
		if err := cluster.Share(ctx, namespace); err != nil {
			return err
		}
	}
	var started []engine.Set
	for _, c := range components {
		if c.Name == istioSet {
			c.Spare = func(ctx context.Context, unwanted []object.Ref) ([]object.Ref, error) {
				return v.spareGatewaysInUse(ctx, cluster, unwanted)
			}
		}
		switch c.action {
		case deploy:
			err = cluster.Deploy(ctx, c.Set)
			if c.skipWait {
				cluster.Progress("%s: not awaited", c.Name)
			} else {
				started = append(started, c.Set)
			}
		case destroy:
			_, err = cluster.Destroy(ctx, c.Set)
		case leave:
			cluster.Progress("%s: left as it is", c.Name)
		}
		if err != nil {
			return err
		}
	}
	for _, set := range started {
		if err := cluster.WaitAndPrune(ctx, set, set); err != nil {
			return err
		}
	}
	return nil
}

// Destroy deletes every component whatever the switches say, the priority classes last.
func (v *Values) Destroy(ctx context.Context, clusters ...*engine.Cluster) error {
	cluster := clusters[0]
	var leaving []engine.Set
	for _, c := range slices.Backward(v.components(facts{sniInUse: true})) {
		if c.Name == policySet {
			c.Spare = func(ctx context.Context, members []object.Ref) ([]object.Ref, error) {
				return v.spareGardenPolicies(ctx, cluster, members)
			}
		}
		deleted, err := cluster.Destroy(ctx, c.Set)
		if err != nil {
			return err
		}
		if !c.skipWait {
			leaving = append(leaving, deleted)
		}
	}
	for _, deleted := range leaving {
		if err := cluster.WaitGone(ctx, deleted); err != nil {
			return err
		}
	}
	return nil
}

func (v *Values) DestroyWarning() string {
	return "This deletes the seed's system components from namespace " + v.Namespace +
		", and Istio with its namespaces and load balancers. Shoots on the seed become unreachable."
}
