package state

import "example.com/garden-admission/internal/gardener"

type controllerInstallation struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		RegistrationRef Named         `json:"registrationRef"`
		DeploymentRef   Named         `json:"deploymentRef"`
		SeedRef         Named         `json:"seedRef"`
		ShootRef        *gardener.Key `json:"shootRef"`
	} `json:"spec"`
}

func (c *controllerInstallation) meta() *Meta  { return &c.Metadata }
func (c *controllerInstallation) trim() record { return c }

func (c *controllerInstallation) relate(s *edgeList) {
	s.usesNamed(bothGraphs, "spec.registrationRef", gardener.ControllerRegistrations, "", c.Spec.RegistrationRef.Name)
	s.usesNamed(bothGraphs, "spec.deploymentRef", gardener.ControllerDeployments, "", c.Spec.DeploymentRef.Name)
	s.onSeed(bothGraphs, "spec.seedRef", c.Spec.SeedRef.Name)
	if shoot := c.Spec.ShootRef; shoot != nil {
		s.belongsTo(bothGraphs, "spec.shootRef", Vertex(gardener.Shoots, shoot.Namespace, shoot.Name))
	}
}

type controllerDeployment struct {
	Metadata Meta `json:"metadata"`
	Helm     struct {
		OCIRepository *ociRepository `json:"ociRepository"`
	} `json:"helm"`
	Resources []namedResource `json:"resources"`
}

func (c *controllerDeployment) meta() *Meta  { return &c.Metadata }
func (c *controllerDeployment) trim() record { return c }

func (c *controllerDeployment) relate(s *edgeList) {
	chart := c.Helm.OCIRepository
	if chart == nil {
		return
	}
	s.usesNamed(bothGraphs, "helm.ociRepository.pullSecretRef", gardener.Secrets, gardener.GardenNamespace,
		chart.PullSecretRef.Name)
	s.usesNamed(bothGraphs, "helm.ociRepository.caBundleSecretRef", gardener.Secrets, gardener.GardenNamespace,
		chart.CABundleSecretRef.Name)
	for _, r := range c.Resources {
		if resource := gardener.ByKind("", r.ResourceRef.Kind); resource == gardener.Secrets ||
			resource == gardener.ConfigMaps {
			s.usesNamed(bothGraphs, "resources[].resourceRef", resource, gardener.GardenNamespace, r.ResourceRef.Name)
		}
	}
}
