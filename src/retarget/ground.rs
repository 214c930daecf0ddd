//! A mesh to walk on, indexed for rays.

use obvhs::bvh2::Bvh2;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;

use crate::math::Vec3;

/// Rays are moved this far aside, so that none runs exactly along an edge between two triangles and slips through.
const NUDGE: Vec3 = Vec3::new(1.3e-5, 0.7e-5, 2.9e-5);

/// Triangles in the output's coordinates.
pub(crate) struct Ground {
    triangles: Vec<Triangle>,
    tree: Bvh2,
}

impl Ground {
    /// Indexes triangles. Which way they face does not matter.
    pub fn new(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let sound = triangles
            .into_iter()
            .filter(|corners| corners.iter().all(|corner| corner.amax() < 1e9 && corner.sum().is_finite()));
        let triangles: Vec<_> = sound
            .map(|corners| corners.map(|corner| <[f32; 3]>::from(corner).into()))
            .map(|[v0, v1, v2]| Triangle { v0, v1, v2 })
            .collect();
        // A clip casts far fewer rays than a large ground has triangles, so the quickest build wins. The crate's
        // own `build_bvh2` would also read the clock, which WebAssembly lacks.
        let (mut builder, indices) =
            (PlocBuilder::with_capacity(triangles.len()), (0..triangles.len() as u32).collect());
        Self { tree: builder.build(PlocSearchDistance::Minimum, &triangles, indices, SortPrecision::U64, 0), triangles }
    }

    /// Whether it has no triangles.
    pub fn is_empty(&self) -> bool {
        self.triangles.is_empty()
    }

    /// The distance from `origin` along a unit `direction` to the first triangle.
    pub fn cast(&self, origin: Vec3, direction: Vec3) -> Option<f32> {
        let [origin, direction] = [origin + NUDGE, direction].map(|vector| <[f32; 3]>::from(vector).into());
        let mut hit = RayHit::none();
        let intersect =
            |ray: &Ray, index: usize| self.triangles[self.tree.primitive_indices[index] as usize].intersect(ray);
        (!self.is_empty() && self.tree.ray_traverse(Ray::new_inf(origin, direction), &mut hit, intersect))
            .then_some(hit.t)
    }
}

impl std::fmt::Debug for Ground {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Ground of {} triangles", self.triangles.len())
    }
}
