package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/garden-admission/internal/install/object"
)

// conflictRetries is how often a write is planned again because a controller changed the object meanwhile.
const conflictRetries = 8

// change is one planned server-side apply.
type change struct {
	// wanted is the component's object, and request what is sent.
	wanted, request *object.Object
	// live is nil if the object is new. result is the answer to a dry run of request, if there was one.
	live, result *object.Object
}

func (p change) needed() bool {
	return p.live == nil || p.result == nil || !reflect.DeepEqual(withoutBookkeeping(p.live), withoutBookkeeping(p.result))
}

// plan works out what applying wanted would do. Without a set, the object is shared with others and gets no owner.
func (c *Cluster) plan(ctx context.Context, set *Set, wanted *object.Object) (change, error) {
	ref := object.RefOf(wanted)
	live, err := c.Get(ctx, ref)
	if err != nil {
		return change{}, err
	}
	request, err := c.claim(set, live, wanted)
	planned := change{wanted: wanted, request: request, live: live}
	if err != nil {
		return planned, err
	}
	if live == nil {
		return planned, c.tryCreating(ctx, request)
	}
	if live.GetDeletionTimestamp() != nil {
		return planned, fmt.Errorf("%s in the %s cluster is still being deleted; apply again when it is gone", ref, c.Name)
	}
	planned.result, err = c.DryRun(ctx, request)
	if apierrors.IsInvalid(err) && strings.Contains(err.Error(), "immutable") {
		return planned, fmt.Errorf("%w; delete the object when an outage is acceptable, then apply again", err)
	}
	// Other failures are left to the real write: a webhook may be down that earlier objects of the set repair.
	if isRefusal(err) || c.Diff && !c.InPreflight() {
		return planned, err
	}
	return planned, nil
}

// tryCreating lets a preflight learn whether a new object is valid and permitted, if its namespace exists already.
func (c *Cluster) tryCreating(ctx context.Context, o *object.Object) error {
	if !c.InPreflight() || c.Findings.newNamespaces[o.GetNamespace()] {
		return nil
	}
	if o.GetKind() == "Namespace" {
		c.Findings.newNamespaces[o.GetName()] = true
	}
	if _, err := c.DryRun(ctx, o); isRefusal(err) {
		return err
	}
	return nil
}

// isRefusal is true if the request was rejected, and false if it could not be judged. A webhook's denial is a 400.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// DryRun returns what the API server would make of applying o.
func (c *Cluster) DryRun(ctx context.Context, o *object.Object) (*object.Object, error) {
	return c.patch(ctx, o, metav1.DryRunAll)
}

func (c *Cluster) execute(ctx context.Context, set *Set, planned change) error {
	for attempt := 0; !c.Diff; attempt++ {
		if set != nil && set.Guard != nil {
			if err := set.Guard(ctx); err != nil {
				return err
			}
		}
		if planned.live != nil {
			// Fail if the object, and perhaps its owner, has changed since plan read it.
			planned.request.SetResourceVersion(planned.live.GetResourceVersion())
		}
		_, err := c.patch(ctx, planned.request)
		if err == nil {
			break
		}
		if !apierrors.IsConflict(err) || attempt == conflictRetries {
			return err
		}
		if planned, err = c.plan(ctx, set, planned.wanted); err != nil {
			return err
		}
	}
	if planned.result == nil {
		planned.result = planned.request
	}
	return c.report(planned.live, planned.result)
}

func (c *Cluster) patch(ctx context.Context, o *object.Object, dryRun ...string) (*object.Object, error) {
	ref := object.RefOf(o)
	body, err := o.MarshalJSON()
	if err != nil {
		return nil, err
	}
	result, err := c.Client(ref).Patch(ctx, ref.Name, types.ApplyPatchType, body, metav1.PatchOptions{
		FieldManager: fieldManager, Force: new(true), FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun,
	})
	return result, c.failed("applying", ref, withoutSecretValues(err, o))
}

// Share applies an object that the installer does not own and never deletes, such as labels on kube-system.
func (c *Cluster) Share(ctx context.Context, o *object.Object) error {
	planned, err := c.plan(ctx, nil, o)
	if err != nil || !planned.needed() {
		return c.Refuse(err)
	}
	return c.execute(ctx, nil, planned)
}

// Store creates next if previous is nil, and otherwise replaces exactly that revision. Keys are stored this way, since
// server-side apply could overwrite another run's. The object belongs to no set.
func (c *Cluster) Store(ctx context.Context, previous, next *object.Object) (*object.Object, error) {
	stored := next.DeepCopy()
	if previous != nil {
		stored.SetResourceVersion(previous.GetResourceVersion())
	}
	if !c.Diff {
		var err error
		if stored, err = c.createOrUpdate(ctx, stored); err != nil {
			return nil, err
		}
	}
	return stored, c.report(previous, next)
}

func (c *Cluster) createOrUpdate(ctx context.Context, o *object.Object) (stored *object.Object, err error) {
	const strict = metav1.FieldValidationStrict
	ref := object.RefOf(o)
	if o.GetResourceVersion() == "" {
		stored, err = c.Client(ref).Create(ctx, o, metav1.CreateOptions{FieldManager: fieldManager, FieldValidation: strict})
	} else {
		stored, err = c.Client(ref).Update(ctx, o, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: strict})
	}
	return stored, c.failed("storing", ref, withoutSecretValues(lostRace(err), o))
}

// lostRace turns a conflict into ErrConcurrent.
func lostRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("it has changed during this run: %w", ErrConcurrent)
	}
	return err
}

func (c *Cluster) delete(ctx context.Context, live *object.Object) error {
	if live.GetDeletionTimestamp() != nil {
		return nil
	}
	if err := c.announceDeletion(live); err != nil {
		return err
	}
	if ref := object.RefOf(live); !c.Diff {
		err := c.Client(ref).Delete(ctx, ref.Name, metav1.DeleteOptions{
			Preconditions:     metav1.NewUIDPreconditions(string(live.GetUID())),
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return c.failed("deleting", ref, lostRace(err))
		}
	}
	return c.report(live, nil)
}

// withoutSecretValues guards against an admission webhook that quotes the Secret it refuses.
func withoutSecretValues(err error, o *object.Object) error {
	if err == nil || o.GetKind() != "Secret" {
		return err
	}
	data, _ := o.Object["data"].(object.Fields)
	for _, value := range data {
		encoded, _ := value.(string)
		plain, _ := base64.StdEncoding.DecodeString(encoded)
		for line := range strings.Lines(encoded + "\n" + string(plain)) {
			// Short lines, such as a generation, would match by chance.
			if line = strings.TrimSpace(line); len(line) >= 8 && strings.Contains(err.Error(), line) {
				return errors.New("refused with a message that quotes the Secret's data and is therefore not shown")
			}
		}
	}
	return err
}
