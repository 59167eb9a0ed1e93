package query

import (
	"context"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// Reference is a stored reference that its client may have written itself.
type Reference struct {
	// Client is the seed's name, or a self-hosted shoot's namespace/name.
	Client string       `json:"client"`
	In     graph.Vertex `json:"in"`
	Field  string       `json:"field"`
	Object graph.Vertex `json:"object"`
	// Command grants it.
	Command string `json:"command"`
}

// StoredReferences lists the stored references that lack a grant, which the write policy never judges again. Those in
// planted occur in no usual landscape. Those in unvouched are usual for a gardenlet that Helm installed.
func (ev *Evaluator) StoredReferences(ctx context.Context) (planted, unvouched []Reference, _ error) {
	view, seen := ev.Garden.View(), map[Reference]bool{}
	for _, kind := range []*gardener.Resource{gardener.Seeds, gardener.Gardenlets, gardener.ManagedSeeds,
		gardener.BackupBuckets, gardener.BackupEntries} {
		holders := ev.Garden.SeedGraph.Vertices(ev.now, func(v graph.Vertex) bool { return v.Kind == kind.Kind })
		for _, holder := range holders {
			client, hasClient := writerOf(&view, holder)
			for _, mention := range view.References(kind, view.Find(kind, state.KeyOf(holder))) {
				object := mention.Object
				isUnusual := object.Namespace != gardener.GardenNamespace || mention.Distrusted != ""
				if !hasClient || object.Namespace == "" && !isInForeignBucket(&view, holder, client) {
					continue
				}
				// A seed can have written its template too. A self-hosted Shoot is its owner's.
				isGranted, command, err := ev.grant(ctx, client, object, !isUnusual || client.Kind == gardener.Shoots)
				if err != nil {
					return planted, unvouched, err
				}
				reference := Reference{client.String(), holder, mention.Field, object, command}
				switch key := (Reference{Client: client.String(), Object: object}); {
				case isGranted || client.Kind == gardener.Shoots && object.Namespace == client.Namespace:
				case isUnusual:
					planted = append(planted, reference)
				case !seen[key]:
					unvouched, seen[key] = append(unvouched, reference), true
				}
			}
		}
	}
	return planted, cumulative(unvouched), nil
}

// cumulative lets the commands be run in order: where seeds share an object, each keeps the grants of those before it.
func cumulative(references []Reference) []Reference {
	earlier := map[graph.Vertex]string{}
	for i, r := range references {
		if command := earlier[r.Object]; command != "" {
			command = strings.Replace(command, " --overwrite", "", 1) + "," + words.Quote(r.Client)
			references[i].Command = strings.Replace(command, " annotate ", " annotate --overwrite ", 1)
		}
		earlier[r.Object] = references[i].Command
	}
	return references
}

// writerOf gives the client that gains from an object's references.
func writerOf(view *state.View, holder graph.Vertex) (_ gardener.Client, exists bool) {
	key := state.KeyOf(holder)
	var placement state.Placement
	switch kind := state.ResourceOf(holder); {
	case kind == gardener.BackupBuckets && view.BackupBucket(key.Name) != nil:
		placement = view.BackupBucket(key.Name).Spec.Placement
	case kind == gardener.BackupEntries && view.BackupEntry(key) != nil:
		placement.SeedName = view.BackupEntry(key).Spec.SeedName
	default:
		return gardener.GardenletOf(kind, key), view.Find(kind, key).Exists()
	}
	if placement.ShootRef != nil {
		return gardener.GardenletOf(gardener.Shoots, *placement.ShootRef), true
	}
	return gardener.ByLabel(placement.SeedName), placement.SeedName != ""
}

// isInForeignBucket holds for a BackupEntry in another seed's bucket, unless its Shoot is moving.
func isInForeignBucket(view *state.View, holder graph.Vertex, client gardener.Client) bool {
	if holder.Kind != gardener.BackupEntries.Kind {
		return false
	}
	entry := view.BackupEntry(state.KeyOf(holder))
	if bucket := view.BackupBucket(entry.Spec.BucketName); bucket == nil || bucket.Spec.IsOf(client) {
		return false
	}
	shoot := view.Shoot(gardener.Key{Namespace: holder.Namespace, Name: entry.OwningShoot()})
	return shoot == nil || !shoot.Restoring && !shoot.MigratingLive && shoot.SeedName == shoot.StatusSeedName
}
