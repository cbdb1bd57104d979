//! Executes a compute shader on lavapipe, Mesa's software Vulkan driver.
//!
//! One work group runs `main`. Set 0 has a storage buffer at bindings 0 and 2 and a uniform buffer at
//! binding 1, each of [`WORDS`] words that are the same on every run.

#![allow(unsafe_code, reason = "Vulkan is a C API")]

use std::io::Cursor;
use std::sync::{LazyLock, Mutex, PoisonError};

use ash::prelude::VkResult;
use ash::vk;

const WORDS: usize = 512;
const BYTES: u64 = 4 * WORDS as u64;
const BINDINGS: [vk::DescriptorType; 3] =
    [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER, vk::DescriptorType::STORAGE_BUFFER];

/// Runs a valid module and returns the words of all buffers, in the order of their bindings.
pub fn run(module: &[u8]) -> Vec<u32> {
    static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(|| Mutex::new(Gpu::open().unwrap()));
    let code = ash::util::read_spv(&mut Cursor::new(module)).unwrap();
    GPU.lock().unwrap_or_else(PoisonError::into_inner).execute(&code).unwrap()
}

/// What the buffers hold before a run: random words, and many from the edges where arithmetic wraps.
pub fn initial_words() -> Vec<u32> {
    const EDGES: [u32; 8] = [0, 1, 2, 3, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, 0xffff_ffff];
    let mut rng = fastrand::Rng::with_seed(1);
    let word = |_| if rng.u8(..4) == 0 { EDGES[rng.usize(..EDGES.len())] } else { rng.u32(..) };
    (0..WORDS * BINDINGS.len()).map(word).collect()
}

/// The objects that all runs share. They live as long as the process.
struct Gpu {
    _library: ash::Entry,
    device: ash::Device,
    memory: vk::DeviceMemory,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    commands: vk::CommandBuffer,
}

impl Gpu {
    fn open() -> VkResult<Self> {
        // SAFETY: the Vulkan loader has no preconditions, and the library outlives every handle.
        let library = unsafe { ash::Entry::load() }.expect("the Vulkan loader (libvulkan1) is missing");
        let device = open_device(&library)?;
        let (memory, buffer) = allocate(&device)?;
        let (layout, set) = bind(&device, buffer)?;
        // SAFETY: the device is live and has queue family 0.
        let commands = unsafe {
            let pool = vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = device.create_command_pool(&pool, None)?;
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            device.allocate_command_buffers(&one)?[0]
        };
        Ok(Self { _library: library, device, memory, layout, set, commands })
    }

    fn execute(&mut self, code: &[u32]) -> VkResult<Vec<u32>> {
        let initial = initial_words();
        let device = &self.device;
        // SAFETY: the mapping is coherent and has `initial.len()` words. The host touches it only while
        // the queue is idle, and the pipeline is destroyed only then.
        unsafe {
            let shader = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(shader)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
            let pipeline =
                device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None).map_err(|(_, why)| why)?[0];
            let mapped = device.map_memory(self.memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u32>();
            mapped.copy_from(initial.as_ptr(), initial.len());
            self.dispatch(pipeline)?;
            let words = std::slice::from_raw_parts(mapped, initial.len()).to_vec();
            device.unmap_memory(self.memory);
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(shader, None);
            Ok(words)
        }
    }

    fn dispatch(&self, pipeline: vk::Pipeline) -> VkResult<()> {
        const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
        let Self { device, commands, .. } = self;
        // SAFETY: all handles are live, and `run`'s lock gives this thread the queue and the command buffer.
        unsafe {
            device.begin_command_buffer(*commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(*commands, COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(*commands, COMPUTE, self.layout, 0, &[self.set], &[]);
            device.cmd_dispatch(*commands, 1, 1, 1);
            device.end_command_buffer(*commands)?;
            let queue = device.get_device_queue(0, 0);
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(commands));
            device.queue_submit(queue, &[submit], vk::Fence::null())?;
            device.queue_wait_idle(queue)
        }
    }
}

fn open_device(library: &ash::Entry) -> VkResult<ash::Device> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    // SAFETY: each create info outlives its call, and the instance is never destroyed.
    unsafe {
        let instance =
            library.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let is_software =
            |&found: &_| instance.get_physical_device_properties(found).device_type == vk::PhysicalDeviceType::CPU;
        let found = instance.enumerate_physical_devices()?.into_iter().find(is_software);
        let physical = found.expect("lavapipe (mesa-vulkan-drivers) is missing");
        let features = instance.get_physical_device_features(physical);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        instance.create_device(physical, &info, None)
    }
}

/// One buffer for all bindings. lavapipe has a single memory type, which the host sees coherently.
fn allocate(device: &ash::Device) -> VkResult<(vk::DeviceMemory, vk::Buffer)> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
    let info = vk::BufferCreateInfo::default().size(BYTES * BINDINGS.len() as u64).usage(usage);
    // SAFETY: the device is live, and the memory has the size that the buffer asks for.
    unsafe {
        let buffer = device.create_buffer(&info, None)?;
        let size = device.get_buffer_memory_requirements(buffer).size;
        let memory = device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        Ok((memory, buffer))
    }
}

/// Gives each binding its own part of `buffer`.
fn bind(device: &ash::Device, buffer: vk::Buffer) -> VkResult<(vk::PipelineLayout, vk::DescriptorSet)> {
    let binding = |(index, kind)| {
        vk::DescriptorSetLayoutBinding::default()
            .binding(index)
            .descriptor_type(kind)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let bindings: Vec<_> = (0..).zip(BINDINGS).map(binding).collect();
    let sizes = BINDINGS.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
    // SAFETY: the device and the buffer are live, and each range lies inside the buffer.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts = [device.create_descriptor_set_layout(&info, None)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = device.create_descriptor_pool(&info, None)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let set = device.allocate_descriptor_sets(&info)?[0];
        for (index, kind) in (0..).zip(BINDINGS) {
            let part = [vk::DescriptorBufferInfo { buffer, offset: BYTES * u64::from(index), range: BYTES }];
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(index).descriptor_type(kind);
            device.update_descriptor_sets(&[write.buffer_info(&part)], &[]);
        }
        let layout =
            device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts), None)?;
        Ok((layout, set))
    }
}
