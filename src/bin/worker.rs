fn main() {
    abreast::web::worker::start();
}
