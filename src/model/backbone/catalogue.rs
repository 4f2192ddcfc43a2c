//! The pretrained networks there are, and exactly which weights each has.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    MobileNet,
    VisionTransformer { heads: usize },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Pretrained {
    pub name: &'static str,
    pub architecture: Architecture,
    /// It reads pictures of this many pixels square.
    pub side: u32,
    pub features: usize,
    /// On the Hugging Face hub.
    pub repository: &'static str,
    pub revision: &'static str,
    pub sha256: &'static str,
}

pub const MOBILENET: Pretrained = Pretrained {
    name: "MobileNet",
    architecture: Architecture::MobileNet,
    side: 224,
    features: 1280,
    repository: "timm/mobilenetv4_conv_small.e2400_r224_in1k",
    revision: "331fb803779522b685cf942e15f914fb6741c1eb",
    sha256: "7a7102ec18f62bbfb555b6fe829bbb5af749516b84174926c29ffdfdfc03aec4",
};

/// ViT-S/14. It was published for 518×518, which takes twenty times the arithmetic.
pub const DINOV2: Pretrained = Pretrained {
    name: "DINOv2",
    architecture: Architecture::VisionTransformer { heads: 6 },
    side: 140,
    features: 384,
    repository: "timm/vit_small_patch14_dinov2.lvd142m",
    revision: "4610ca143709d58a633b6397a74412c2c3842454",
    sha256: "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
};
